// One pointer runs through the whole nest.
#include "kernel.h"

void kernel(int m, int n, float *c, const float *x, const float *y) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      *c++ += x[i] * y[j];
}

TEST(m, n) {
  OUT(float, c, m * n);
  IN(float, x, m);
  IN(float, y, n);
  RUN(m, n, c, x, y);
}
