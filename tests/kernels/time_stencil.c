// Diffusion through time, with two grids that take turns.
#include "kernel.h"

void kernel(int steps, int m, int n, double u[m + 2][n + 2], double v[m + 2][n + 2]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i <= m; i++)
      for (int j = 1; j <= n; j++)
        v[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
    for (int i = 1; i <= m; i++)
      for (int j = 1; j <= n; j++)
        u[i][j] = 0.25 * (v[i - 1][j] + v[i + 1][j] + v[i][j - 1] + v[i][j + 1]);
  }
}

TEST(steps, m, n) {
  UNUSED_ENDS;
  OUT(double, u, (m + 2) * (n + 2));
  OUT(double, v, (m + 2) * (n + 2));
  RUN(steps, m, n, u, v);
}
