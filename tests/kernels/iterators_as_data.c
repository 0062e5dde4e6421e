// Every loop counter is also an operand.
#include "kernel.h"

void kernel(int m, int n, int p, double c[m][n], double a[m][p]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * (i - 2 * j) + (j * k) % 7;
}

TEST(m, n, p) {
  OUT(double, c, m * n);
  IN(double, a, m * p);
  RUN(m, n, p, c, a);
}
