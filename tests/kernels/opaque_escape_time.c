// An inner loop with two exits, one of them on data.
#include "kernel.h"

void kernel(int m, int n, int limit, int *counts, const float *xs, const float *ys) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      float x = 0, y = 0;
      int count = 0;
      for (; count < limit; count++) {
        if (x * x + y * y > 4)
          break;
        float next = x * x - y * y + xs[j];
        y = 2 * x * y + ys[i];
        x = next;
      }
      counts[i * n + j] = count;
    }
}

TEST(m, n, limit) {
  OUT(int, counts, m * n);
  IN(float, xs, n);
  IN(float, ys, m);
  RUN(m, n, limit, counts, xs, ys);
}
