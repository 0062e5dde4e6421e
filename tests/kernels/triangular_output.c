// Only the lower triangle is written.
#include "kernel.h"

void kernel(int n, int p, double c[n][n], double a[n][p]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * a[j][k];
}

TEST(n, p) {
  OUT(double, c, n * n);
  IN(double, a, n * p);
  RUN(n, p, c, a);
}
