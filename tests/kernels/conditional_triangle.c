// Affine tests choose the address: one triangle of a symmetric matrix, and two arrays side by side.
#include "kernel.h"

void kernel(int n, int p, float *c, const float *a, const float *left, const float *right) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 2 * p; j++)
      for (int k = 0; k < n; k++)
        c[i * 2 * p + j] += (k <= i ? a[i * n + k] : a[k * n + i]) *
                            (j < p ? left[k * p + j] : right[k * p + j - p]);
}

TEST(n, p) {
  ONLY_IF(n < 300);
  OUT(float, c, n * 2 * p);
  IN(float, a, n * n);
  IN(float, left, n * p);
  IN(float, right, n * p);
  RUN(n, p, c, a, left, right);
}
