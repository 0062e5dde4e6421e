// An inner loop with an affine exit in its middle, and values that leave by either.
#include "kernel.h"

void kernel(int m, int n, double *c, double *sums, const double *a) {
  for (int i = 0; i < m; i++) {
    double sum = 1;
    for (int j = 0; j < n; j++) {
      c[i * n + j] += a[j];
      sum += c[i * n + j];
      if (2 * j > i + 3)
        break;
      sum *= 0.5;
    }
    sums[i] = sum;
  }
}

TEST(m, n) {
  OUT(double, c, m * n);
  OUT(double, sums, m);
  IN(double, a, n);
  RESTRICT;
  RUN(m, n, c, sums, a);
}
