// Two fields on staggered grids, with a driven border and a scalar that is used twice.
#include "kernel.h"

void kernel(int steps, int m, int n, float e[m + 1][n + 1], float h[m + 1][n + 1], float *drive) {
  for (int t = 0; t < steps; t++) {
    for (int j = 0; j <= n; j++)
      e[0][j] = drive[t];
    for (int i = 1; i <= m; i++)
      for (int j = 1; j <= n; j++)
        e[i][j] -= 0.1f * (h[i][j] - h[i - 1][j] + h[i][j - 1]);
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) {
        float slope = e[i + 1][j] - e[i][j + 1];
        h[i][j] = 0.5f * h[i][j] - slope / (2 + slope * slope);
      }
  }
}

TEST(steps, m, n) {
  UNUSED_ENDS;
  ONLY_IF(steps <= 67);
  OUT(float, e, (m + 1) * (n + 1));
  OUT(float, h, (m + 1) * (n + 1));
  IN(float, drive, steps);
  RUN(steps, m, n, e, h, drive);
}
