// The length of the reduction depends on the row.
#include "kernel.h"

void kernel(int m, int n, double c[m][n], double lower[m][m], double b[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k <= i; k++)
        sum += lower[i][k] * b[k][j];
      c[i][j] = sum;
    }
}

TEST(m, n) {
  OUT(double, c, m * n);
  IN(double, lower, m * m);
  IN(double, b, m * n);
  RUN(m, n, c, lower, b);
}
