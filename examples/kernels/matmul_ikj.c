// A float product in the order that compilers vectorize well, with restrict and size_t.
#include "bench.h"

KERNEL void matmul_ikj(size_t m, size_t n, size_t p, float *restrict c, const float *restrict a,
                       const float *restrict b) {
  for (size_t i = 0; i < m; i++) {
    for (size_t j = 0; j < n; j++)
      c[i * n + j] = 0;
    for (size_t k = 0; k < p; k++) {
      float factor = a[i * p + k];
      for (size_t j = 0; j < n; j++)
        c[i * n + j] += factor * b[k * n + j];
    }
  }
}

int main(void) {
  size_t m = 1400, n = 1500, p = 1300;
  ARRAY(float, a, m * p);
  ARRAY(float, b, p * n);
  ARRAY(float, c, m * n);
  MEASURE(matmul_ikj(m, n, p, c, a, b), float, c, m * n);
}
