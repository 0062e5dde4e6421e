// A flat output whose columns start at the diagonal, so that its rows seem one element longer.
#include "kernel.h"

void kernel(int n, int p, double *c, const double *a) {
  for (int i = 0; i < n; i++)
    for (int j = i; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < p; k++)
        sum += a[i * p + k] * a[j * p + k];
      c[i * n + j] = sum;
    }
}

TEST(n, p) {
  OUT(double, c, n * n);
  IN(double, a, n * p);
  RUN(n, p, c, a);
}
