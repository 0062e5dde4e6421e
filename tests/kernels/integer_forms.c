// Subscripts and conditions made of masks, magnitudes and pointer differences.
#include "kernel.h"

#include <stdlib.h>

void kernel(int m, int n, int *restrict c, const int *a) {
  for (int i = 0; i < m; i++)
    for (const int *p = a; p != a + n; p++) {
      int j = p - a;
      if ((i & 6) != 2)
        c[i * n + j] += a[abs(j - 1) / 2] + a[j & ~1] * *p;
      if ((i ^ 1) % -3 == 1)
        c[i * n + j] -= a[(j | 1) - 1];
    }
}

TEST(m, n) {
  OUT(int, c, m * n);
  IN(int, a, n);
  RESTRICT;
  RUN(m, n, c, a);
}
