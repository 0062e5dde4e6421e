// A bias before the product, and after it tanhf.
#include "kernel.h"

void kernel(int m, int n, int p, float *c, const float *a, const float *b, const float *bias) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      float sum = bias[j];
      for (int k = 0; k < p; k++)
        sum += a[i * p + k] * b[k * n + j];
      c[i * n + j] = tanhf(sum);
    }
}

TEST(m, n, p) {
  OUT(float, c, m * n);
  IN(float, a, m * p);
  IN(float, b, p * n);
  IN(float, bias, n);
  RUN(m, n, p, c, a, b, bias);
}
