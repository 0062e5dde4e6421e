// Nothing to gain: a general product, called millions of times on 4x4 matrices.
#include "bench.h"

KERNEL void product(int n, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
      for (int k = 0; k < n; k++)
        sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

enum { MATRICES = 64 };

KERNEL void many_products(int calls, int n, double *c, const double *a, const double *b) {
  for (int call = 0; call < calls; call++) {
    int offset = call % MATRICES * n * n;
    product(n, c + offset, a + offset, b);
  }
}

int main(void) {
  int calls = 4000000, n = 4;
  ARRAY(double, a, MATRICES * n * n);
  ARRAY(double, b, n * n);
  ARRAY(double, c, MATRICES * n * n);
  MEASURE(many_products(calls, n, c, a, b), double, c, MATRICES * n * n);
}
