// No divisor is zero, but a masked-off vector lane would be.
#include "kernel.h"

void kernel(int m, int n, int p, int *c, const int *a, const int *b) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i * n + j] += a[i * p + k] / b[k * n + j];
}

TEST(m, n, p) {
  OUT(int, c, m * n);
  IN(int, a, m * p);
  IN(int, b, p * n);
  RUN(m, n, p, c, a, b);
}
