// A sum that is only formed where a mask asks for it, with a test that is partly affine.
#include "kernel.h"

void kernel(int m, int n, int p, float *c, const float *mask, const float *a) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      if (mask[i * n + j] > 0 || (j > 0 && mask[i * n + j - 1] > 0.5f)) {
        float sum = 0;
        for (int k = 0; k < p; k++)
          sum += a[k * n + j] * a[k * n + j];
        c[i * n + j] = sum;
      }
}

TEST(m, n, p) {
  OUT(float, c, m * n);
  IN(float, mask, m * n);
  IN(float, a, p * n);
  RUN(m, n, p, c, mask, a);
}
