// A dynamic program: each cell needs those above it and to its left.
#include "kernel.h"

void kernel(int m, int n, int d[m + 1][n + 1], int cost[m][n]) {
  for (int i = 1; i <= m; i++)
    for (int j = 1; j <= n; j++) {
      int left = d[i][j - 1], above = d[i - 1][j];
      d[i][j] = cost[i - 1][j - 1] + (left < above ? left : above);
    }
}

TEST(m, n) {
  UNUSED_ENDS;
  OUT(int, d, (m + 1) * (n + 1));
  IN(int, cost, m * n);
  RUN(m, n, d, cost);
}
