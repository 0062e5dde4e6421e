// Flat size_t indexes, a scalar accumulator and a transposed operand.
#include "kernel.h"

void kernel(size_t m, size_t n, size_t p, float *c, const float *a, const float *b) {
  for (size_t i = 0; i < m; i++)
    for (size_t j = 0; j < n; j++) {
      float sum = 0;
      for (size_t k = 0; k < p; k++)
        sum += a[i * p + k] * b[j * p + k];
      c[i * n + j] = sum;
    }
}

TEST(m, n, p) {
  OUT(float, c, m * n);
  IN(float, a, m * p);
  IN(float, b, n * p);
  RUN(m, n, p, c, a, b);
}
