// One row of scratch serves every outer iteration, and must end with the last one's values.
#include "kernel.h"

void kernel(int m, int n, double state[m][n], double step[n][n], double *row) {
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++) {
      row[j] = 0;
      for (int k = 0; k < n; k++)
        row[j] += state[i][k] * step[k][j];
    }
    for (int j = 0; j < n; j++)
      state[i][j] = row[j];
  }
}

TEST(m, n) {
  OUT(double, state, m * n);
  IN(double, step, n * n);
  OUT(double, row, n);
  RUN(m, n, state, step, row);
}
