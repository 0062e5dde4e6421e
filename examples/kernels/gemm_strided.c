// C = alpha A B + beta C on column-major blocks of larger matrices, as in the BLAS.
#include "bench.h"

KERNEL void gemm_strided(int m, int n, int p, double alpha, const double *a, int lda,
                         const double *b, int ldb, double beta, double *c, int ldc) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++) {
      double sum = 0;
      for (int k = 0; k < p; k++)
        sum += a[i + k * lda] * b[k + j * ldb];
      c[i + j * ldc] = alpha * sum + beta * c[i + j * ldc];
    }
}

int main(void) {
  int m = 810, n = 790, p = 830, lda = 840, ldb = 900, ldc = 850;
  ARRAY(double, a, lda * p);
  ARRAY(double, b, ldb * n);
  ARRAY(double, c, ldc * n);
  MEASURE(gemm_strided(m, n, p, 1.25, a, lda, b, ldb, 0.3, c, ldc), double, c, ldc * n);
}
