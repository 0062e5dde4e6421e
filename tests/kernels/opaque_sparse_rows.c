// A sparse matrix, whose rows are as long as the data says, times several vectors.
#include "kernel.h"

void kernel(int m, int n, double *restrict y, const int *starts, const int *columns,
            const double *values, const double *x) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = starts[i]; k < starts[i + 1]; k++)
        sum += values[k] * x[(columns[k] - 1) * n + j];
      y[i * n + j] = sum;
    }
}

TEST(m, n) {
  OUT(double, y, m * n);
  IN(int, starts, m + 1);
  IN(int, columns, 100);
  IN(double, values, 100);
  IN(double, x, 100 * n);
  RESTRICT;
  RUN(m, n, y, starts, columns, values, x);
}
