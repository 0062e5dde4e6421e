// C's complex product, which calls the compiler's library where the plain formula gives no number.
#include "kernel.h"

void kernel(int m, int n, int p, double _Complex *c, const double _Complex *a,
            const double _Complex *b) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i * n + j] += a[i * p + k] * b[k * n + j];
}

TEST(m, n, p) {
  OUT(double, c, 2 * m * n);
  IN(double, a, 2 * m * p);
  IN(double, b, 2 * p * n);
  PREPARE;
  // The library makes infinities of these products.
  double *x = a, *y = b;
  if (m * p * n > 0 && x != y && x != (double *)c && y != (double *)c)
    for (int j = 0; j < n; j += 5) {
      x[0] = x[1] = INFINITY;
      y[2 * j] = 1, y[2 * j + 1] = 0;
    }
  CALL(m, n, p, c, a, b);
}
