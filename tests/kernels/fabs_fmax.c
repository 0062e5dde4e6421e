// Library calls that become intrinsics: the largest difference between two rows.
#include "kernel.h"

void kernel(int m, int n, int p, double *c, const double *a, const double *b) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double largest = 0;
      for (int k = 0; k < p; k++)
        largest = fmax(largest, fabs(a[i * p + k] - b[j * p + k]));
      c[i * n + j] = largest;
    }
}

TEST(m, n, p) {
  OUT(double, c, m * n);
  IN(double, a, m * p);
  IN(double, b, n * p);
  RUN(m, n, p, c, a, b);
}
