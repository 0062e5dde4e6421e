// Column-major blocks of larger matrices. The gaps between columns must stay as they are.
#include "kernel.h"

void kernel(int m, int n, int p, double alpha, const double *a, int lda, const double *b, int ldb,
            double beta, double *c, int ldc) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++) {
      double sum = 0;
      for (int k = 0; k < p; k++)
        sum += a[i + k * lda] * b[k + j * ldb];
      c[i + j * ldc] = alpha * sum + beta * c[i + j * ldc];
    }
}

TEST(m, n, p) {
  int lda = m + 3, ldb = p + 1, ldc = m + 2;
  OUT(double, c, n ? (n - 1) * ldc + m : 0);
  IN(double, a, p ? (p - 1) * lda + m : 0);
  IN(double, b, n ? (n - 1) * ldb + p : 0);
  RUN(m, n, p, 0.7, a, lda, b, ldb, -0.3, c, ldc);
}
