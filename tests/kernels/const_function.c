// A call without side effects that has no vector form.
#include "kernel.h"

__attribute__((const, noinline)) static float soften(float x) { return x / (1 + x * x); }

void kernel(int m, int n, float *y, const float *x, const float *z) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      y[i] += soften(x[i] - z[j]);
}

TEST(m, n) {
  OUT(float, y, m);
  IN(float, x, m);
  IN(float, z, n);
  RUN(m, n, y, x, z);
}
