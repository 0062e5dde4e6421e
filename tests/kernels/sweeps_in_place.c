// Gauss-Seidel with nine points: each cell waits for the one before it and for the row above.
#include "kernel.h"

void kernel(int steps, int m, int n, double u[m + 2][n + 2]) {
  for (int t = 0; t < steps; t++)
    for (int i = 1; i <= m; i++)
      for (int j = 1; j <= n; j++)
        u[i][j] = (u[i - 1][j - 1] + u[i - 1][j + 1] + u[i][j - 1] + u[i][j] + u[i][j + 1] +
                   u[i + 1][j - 1] + u[i + 1][j + 1]) / 7;
}

TEST(steps, m, n) {
  ONLY_IF(steps <= 67);
  OUT(double, u, (m + 2) * (n + 2));
  RUN(steps, m, n, u);
}
