// A row's last cell, which LLVM has peeled off, is read at a fixed distance from the next row. Arrays
// that only adjoin must not count as overlapping for that.
#include "kernel.h"

void kernel(int m, int n, float out[m][n], float in[m][n]) {
  for (int y = 0; y < m; y++)
    for (int x = 0; x < n; x++)
      out[y][x] = in[y > 0 ? y - 1 : 0][x] - in[y][x == 0 ? n - 1 : x - 1] * in[y][x];
}

TEST(m, n) {
  OUT(float, out, m * n);
  IN(float, in, m * n);
  ONLY_IF(n != 1);
  RUN(m, n, out, in);
}
