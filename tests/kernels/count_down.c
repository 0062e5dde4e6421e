// Loops that count down, so the sum is taken from its last term.
#include "kernel.h"

void kernel(int m, int n, int p, float *c, const float *a, const float *b) {
  for (int i = m - 1; i >= 0; i--)
    for (int j = n; j-- > 0;)
      for (int k = p; k > 0; k--)
        c[i * n + j] += a[i * p + k - 1] * b[(k - 1) * n + j];
}

TEST(m, n, p) {
  OUT(float, c, m * n);
  IN(float, a, m * p);
  IN(float, b, p * n);
  RUN(m, n, p, c, a, b);
}
