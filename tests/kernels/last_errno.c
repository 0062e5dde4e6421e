// Calls that set errno to different values, and that the schedule takes in another order.
#include "kernel.h"
#include <errno.h>

void kernel(int m, int n, int p, double *c, const double *a, const double *b) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double sum = fmax(log(c[i * n + j] + 0.9), 0);
      for (int k = 0; k < p; k++)
        sum += a[i * p + k] * b[k * n + j];
      c[i * n + j] = fmin(exp(300 * sum), 1);
    }
}

TEST(m, n, p) {
  OUT(double, c, m * n);
  IN(double, a, m * p);
  IN(double, b, p * n);
  errno = EINTR;
  RUN(m, n, p, c, a, b);
  int last = errno;
  KEEP(last);
}
