// Gradient descent on |A x - b|: each step multiplies by A, and then by its transpose.
#include "bench.h"

KERNEL void descend(int steps, int m, int n, double *x, double *residual, const double *a,
                    const double *b) {
  for (int step = 0; step < steps; step++) {
    for (int i = 0; i < m; i++) {
      double sum = -b[i];
      for (int j = 0; j < n; j++)
        sum += a[i * n + j] * x[j];
      residual[i] = sum;
    }
    for (int j = 0; j < n; j++) {
      double slope = 0;
      for (int i = 0; i < m; i++)
        slope += a[i * n + j] * residual[i];
      x[j] -= 1e-4 * slope;
    }
  }
}

int main(void) {
  int steps = 8, m = 3000, n = 2500;
  ARRAY(double, a, m * n);
  ARRAY(double, b, m);
  ARRAY(double, residual, m);
  ARRAY(double, x, n);
  MEASURE(descend(steps, m, n, x, residual, a, b), double, x, n);
}
