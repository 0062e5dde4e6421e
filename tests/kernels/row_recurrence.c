// Each cell needs the one to its left, which LLVM carries in a phi.
#include "kernel.h"

void kernel(int m, int n, float d[restrict m][n], float x[restrict m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 1; j < n; j++)
      d[i][j] = 0.75f * d[i][j - 1] + x[i][j];
}

TEST(m, steps) {
  int n = steps + 1;
  RESTRICT;
  OUT(float, d, m * n);
  IN(float, x, m * n);
  RUN(m, n, d, x);
}
