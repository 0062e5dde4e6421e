// A product with a matrix and one with its transpose, then a blur of the matrix in two passes.
#include "kernel.h"

void kernel(int m, int n, double *y, double *t, double b[m + 1][n], double a[m + 1][n]) {
  for (int i = 0; i <= m; i++) {
    t[i] = 0;
    for (int j = 0; j < n; j++)
      t[i] += a[i][j] * a[i][j];
    for (int j = 0; j < n; j++)
      y[j] += a[i][j] * t[i];
  }
  for (int i = 0; i <= m; i++)
    for (int j = 0; j < n; j++)
      b[i][j] = a[i][j] * y[j];
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      a[i][j] = b[i][j] + b[i + 1][j];
}

TEST(m, n) {
  OUT(double, y, n);
  OUT(double, t, m + 1);
  OUT(double, b, (m + 1) * n);
  OUT(double, a, (m + 1) * n);
  RUN(m, n, y, t, b, a);
}
