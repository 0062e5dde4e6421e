// A 5x5 window in a nest that is six deep.
// remark: kernel.0
#include "fault.h"

KERNEL void kernel(int maps, int n, double out[maps][n][n], double in[maps][n + 4][n + 4],
                   double weights[maps][maps][5][5]) {
  for (int to = 0; to < maps; to++)
    for (int from = 0; from < maps; from++)
      for (int y = 0; y < n; y++)
        for (int x = 0; x < n; x++)
          for (int dy = 0; dy < 5; dy++)
            for (int dx = 0; dx < 5; dx++)
              out[to][y][x] += weights[to][from][dy][dx] * in[from][y + dy][x + dx];
}

double out[3 * 19 * 19], in[3 * 23 * 23], weights[9 * 25];

int main(void) {
  volatile int maps = 3, n = 19;
  fill(in, 3 * 23 * 23);
  fill(weights, 9 * 25);
  kernel(maps, n, (void *)out, (void *)in, (void *)weights);
  print(out, sizeof out);
}
