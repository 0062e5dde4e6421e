// A load, a division and a store under a branch on data. Half the divisors are zero.
#include "kernel.h"

void kernel(int m, int n, int *c, const int *a, const int *b) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      int divisor = a[j * m + i] / 51;
      if (divisor != 0)
        c[i * n + j] += b[j] / divisor;
    }
}

TEST(m, n) {
  OUT(int, c, m * n);
  IN(int, a, m * n);
  IN(int, b, n);
  RUN(m, n, c, a, b);
}
