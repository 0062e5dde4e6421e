// The upper triangle is computed, and each cell copied to the lower one.
#include "kernel.h"

void kernel(int n, int p, float *c, const float *x) {
  for (int i = 0; i < n; i++)
    for (int j = i; j < n; j++) {
      float sum = 0;
      for (int k = 0; k < p; k++)
        sum += x[k * n + i] * x[k * n + j];
      c[i * n + j] = c[j * n + i] = sum;
    }
}

TEST(n, p) {
  OUT(float, c, n * n);
  IN(float, x, p * n);
  RUN(n, p, c, x);
}
