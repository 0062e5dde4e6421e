// A bias before the product, and after it expf, which may set errno.
#include "kernel.h"

void kernel(int m, int n, int p, float *c, const float *a, const float *b, const float *bias) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      float sum = bias[j];
      for (int k = 0; k < p; k++)
        sum += a[i * p + k] * b[j * p + k];
      c[i * n + j] = 1 / (1 + expf(-sum));
    }
}

TEST(m, n, p) {
  OUT(float, c, m * n);
  IN(float, a, m * p);
  IN(float, b, p * n);
  IN(float, bias, n);
  RUN(m, n, p, c, a, b, bias);
}
