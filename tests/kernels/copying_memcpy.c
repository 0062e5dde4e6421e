// The loop that starts each row from the bias becomes a memcpy.
#include "kernel.h"

void kernel(int m, int n, int p, double c[restrict m][n], double a[restrict m][p],
            double b[restrict p][n], const double *restrict bias) {
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++)
      c[i][j] = bias[j];
    for (int k = 0; k < p; k++)
      for (int j = 0; j < n; j++)
        c[i][j] += a[i][k] * b[k][j];
  }
}

TEST(m, n, p) {
  RESTRICT;
  OUT(double, c, m * n);
  IN(double, a, m * p);
  IN(double, b, p * n);
  IN(double, bias, n);
  RUN(m, n, p, c, a, b, bias);
}
