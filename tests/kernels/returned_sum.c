// A scalar that is live after the nest.
#include "kernel.h"

double kernel(int m, int n, double *y, const double *a, const double *x) {
  double total = 0;
  for (int i = 0; i < m; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++)
      sum += a[i * n + j] * x[j];
    y[i] = sum;
    total += sum * sum;
  }
  return total;
}

TEST(m, n) {
  OUT(double, y, m);
  IN(double, a, m * n);
  IN(double, x, n);
  RUN_RETURNING(double, m, n, y, a, x);
}
