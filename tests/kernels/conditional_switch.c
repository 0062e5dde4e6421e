// A switch on data and one on a counter.
#include "kernel.h"

void kernel(int m, int n, double *c, const int *kind, const double *a) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      switch (kind[i * n + j] % 5) {
      case 0: c[i * n + j] = a[j]; break;
      case 1:
      case 3: c[i * n + j] *= 3;
      case 2: c[i * n + j] += a[n - 1 - j]; break;
      }
      switch (i) {
      case 0: c[j] -= 1; break;
      case 2: c[j] *= a[j]; break;
      }
    }
}

TEST(m, n) {
  OUT(double, c, m * n);
  IN(int, kind, m * n);
  IN(double, a, n);
  RUN(m, n, c, kind, a);
}
