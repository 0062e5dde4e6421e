// The zeroing loop becomes a memset.
#include "kernel.h"

void kernel(size_t m, size_t n, size_t p, float *c, const float *a, const float *b) {
  for (size_t i = 0; i < m; i++) {
    for (size_t j = 0; j < n; j++)
      c[i * n + j] = 0;
    for (size_t k = 0; k < p; k++)
      for (size_t j = 0; j < n; j++)
        c[i * n + j] += a[i * p + k] * b[k * n + j];
  }
}

TEST(m, n, p) {
  OUT(float, c, m * n);
  IN(float, a, m * p);
  IN(float, b, p * n);
  RUN(m, n, p, c, a, b);
}
