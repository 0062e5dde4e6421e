// Subscripts that are clamped to the image.
#include "kernel.h"

static int clamp(int x, int size) { return x < 0 ? 0 : x >= size ? size - 1 : x; }

void kernel(int m, int n, float *b, const float *a) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      b[i * n + j] = a[clamp(i - 1, m) * n + j] + a[clamp(i + 1, m) * n + j] +
                     a[i * n + clamp(j - 1, n)] - a[i * n + clamp(j + 1, n)];
}

TEST(m, n) {
  ONLY_IF(n != 1);
  OUT(float, b, m * n);
  IN(float, a, m * n);
  RUN(m, n, b, a);
}
