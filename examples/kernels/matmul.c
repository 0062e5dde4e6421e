// The textbook product of doubles, with flat int indexes and pointers that may overlap.
#include "bench.h"

KERNEL void matmul(int m, int n, int p, double *c, const double *a, const double *b) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < p; k++)
        sum += a[i * p + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

int main(void) {
  int m = 1000, n = 1000, p = 1000;
  ARRAY(double, a, m * p);
  ARRAY(double, b, p * n);
  ARRAY(double, c, m * n);
  MEASURE(matmul(m, n, p, c, a, b), double, c, m * n);
}
