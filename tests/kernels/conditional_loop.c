// A test of data that skips a whole loop, as the reference BLAS has.
#include "kernel.h"

void kernel(int m, int n, int p, double *c, const double *a, const double *b) {
  for (int i = 0; i < m; i++)
    for (int k = 0; k < p; k++) {
      double factor = a[i * p + k];
      if (factor > 0)
        for (int j = 0; j < n; j++)
          c[i * n + j] += factor * b[k * n + j];
    }
}

TEST(m, n, p) {
  OUT(double, c, m * n);
  IN(double, a, m * p);
  IN(double, b, p * n);
  RUN(m, n, p, c, a, b);
}
