// With restrict, LLVM keeps the accumulator in a phi and sinks its store.
#include "kernel.h"

void kernel(int m, int n, int p, float *restrict c, const float *restrict a,
            const float *restrict b) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i * n + j] += a[i * p + k] * b[k * n + j];
}

TEST(m, n, p) {
  RESTRICT;
  OUT(float, c, m * n);
  IN(float, a, m * p);
  IN(float, b, p * n);
  RUN(m, n, p, c, a, b);
}
