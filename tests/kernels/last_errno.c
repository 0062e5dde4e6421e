// Calls that set errno to different values, in a nest whose loops are interchanged.
#include "kernel.h"
#include <errno.h>

void kernel(int m, int n, double *out, const double *in) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++) {
      double x = in[i * n + j];
      out[i * n + j] = fmax(log(x + 0.9), 0) + fmin(exp(750 * x), 1);
    }
}

TEST(m, n) {
  OUT(double, out, m * n);
  IN(double, in, m * n);
  errno = EINTR;
  RUN(m, n, out, in);
  int last = errno;
  KEEP(last);
}
