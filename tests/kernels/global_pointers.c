// Arrays behind global pointers, which are loaded inside the nest.
#include "kernel.h"

float *product, *left, *right;

void kernel(int m, int n, int p) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        product[i * n + j] += left[i * p + k] * right[k * n + j];
}

TEST(m, n, p) {
  OUT(float, c, m * n);
  IN(float, a, m * p);
  IN(float, b, p * n);
  product = c, left = a, right = b;
  RUN(m, n, p);
}
