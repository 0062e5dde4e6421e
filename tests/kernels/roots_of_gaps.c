// Square roots of which some fail, so that only those lanes call the library and set errno.
#include "kernel.h"
#include <errno.h>

void kernel(int m, int n, float *y, const float *a, const float *b) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      if (i != j)
        y[i] += fmaxf(sqrtf(a[i] + b[j] + 1.2f), 0);
}

TEST(m, n) {
  OUT(float, y, m);
  IN(float, a, m);
  IN(float, b, n);
  errno = EINTR;
  RUN(m, n, y, a, b);
  int last = errno;
  KEEP(last);
}
