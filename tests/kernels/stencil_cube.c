// Diffusion in three dimensions, copied back after each step.
#include "kernel.h"

void kernel(int steps, int l, int m, int n, double u[l + 2][m + 2][n + 2],
            double v[l + 2][m + 2][n + 2]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i <= l; i++)
      for (int j = 1; j <= m; j++)
        for (int k = 1; k <= n; k++)
          v[i][j][k] = (u[i - 1][j][k] + u[i + 1][j][k] + u[i][j - 1][k] + u[i][j + 1][k] +
                        u[i][j][k - 1] + u[i][j][k] + u[i][j][k + 1]) * 0.14;
    for (int i = 1; i <= l; i++)
      for (int j = 1; j <= m; j++)
        for (int k = 1; k <= n; k++)
          u[i][j][k] = v[i][j][k];
  }
}

TEST(steps, l, m, n) {
  UNUSED_ENDS;
  ONLY_IF((long)steps * l * m * n <= 20000000);
  OUT(double, u, (l + 2) * (m + 2) * (n + 2));
  OUT(double, v, (l + 2) * (m + 2) * (n + 2));
  RUN(steps, l, m, n, u, v);
}
