// A loop that ends when a pointer is no longer below another.
#include "kernel.h"

void kernel(int m, int n, float *c, const float *x, const float *y) {
  for (int i = 0; i < m; i++) {
    const float *factor = y;
    for (float *cell = c + i * n, *end = cell + n; cell < end; cell++)
      *cell += x[i] * *factor++;
  }
}

TEST(m, n) {
  OUT(float, c, m * n);
  IN(float, x, m);
  IN(float, y, n);
  RUN(m, n, c, x, y);
}
