// A table, and rows that a list of indexes picks.
#include "kernel.h"

static const float CURVE[] = {0.5f, 0.25f, -3, 7, 1.5f, 9, -0.125f};

void kernel(int m, int n, float *restrict c, const int *rows, const float *a) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      c[i * n + j] = a[rows[i] % m * n + j] * CURVE[rows[j % 2] % 7];
}

TEST(m, n) {
  OUT(float, c, m * n);
  IN(int, rows, m + 1);
  IN(float, a, m * n);
  RESTRICT;
  RUN(m, n, c, rows, a);
}
