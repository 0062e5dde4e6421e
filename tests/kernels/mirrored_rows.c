// Rows that are read backwards stay within their array, so one that adjoins it is no overlap.
#include "kernel.h"

void kernel(int m, int n, float out[m][n], float in[m][n]) {
  for (int y = 0; y < m; y++)
    for (int x = 0; x < n; x++)
      out[y][x] = in[y][x] - in[y][n - 1 - x];
}

TEST(m, n) {
  OUT(float, out, m * n);
  IN(float, in, m * n);
  RUN(m, n, out, in);
}
