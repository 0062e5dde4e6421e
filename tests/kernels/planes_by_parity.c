// Two planes of one array that take turns.
#include "kernel.h"

void kernel(int steps, int m, int n, float u[2][m][n]) {
  for (int t = 0; t < steps; t++)
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        u[(t + 1) % 2][i][j] = u[t % 2][i][j] - u[t % 2][m - 1 - i][j] / 4;
}

TEST(steps, m, n) {
  OUT(float, u, 2 * m * n);
  RUN(steps, m, n, u);
}
