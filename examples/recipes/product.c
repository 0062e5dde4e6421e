// A matrix product of the size that the first argument gives.
#include "../kernels/bench.h"

KERNEL void product(int n, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

int main(int count, char **words) {
  int n = count > 1 ? atoi(words[1]) : 500;
  ARRAY(double, a, n * n);
  ARRAY(double, b, n * n);
  ARRAY(double, c, n * n);
  MEASURE(product(n, c, a, b), double, c, n * n);
}
