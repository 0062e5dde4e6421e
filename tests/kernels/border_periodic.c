// Subscripts that wrap around the grid.
#include "kernel.h"

void kernel(int m, int n, int *b, const int *a) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      b[i * n + j] = a[(i + m - 1) % m * n + j] + a[(i + 1) % m * n + j] +
                     a[i * n + (j + n - 1) % n] - a[i * n + (j + 1) % n];
}

TEST(m, n) {
  OUT(int, b, m * n);
  IN(int, a, m * n);
  RUN(m, n, b, a);
}
