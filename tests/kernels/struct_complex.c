// A product of matrices of pairs.
#include "kernel.h"

struct pair {
  double re, im;
};

void kernel(int m, int n, int p, struct pair *c, const struct pair *a, const struct pair *b) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      struct pair sum = {0, 0};
      for (int k = 0; k < p; k++) {
        struct pair x = a[i * p + k], y = b[k * n + j];
        sum.re += x.re * y.re - x.im * y.im;
        sum.im += x.re * y.im + x.im * y.re;
      }
      c[i * n + j] = sum;
    }
}

TEST(m, n, p) {
  OUT(double, c, 2 * m * n);
  IN(double, a, 2 * m * p);
  IN(double, b, 2 * p * n);
  RUN(m, n, p, c, a, b);
}
