// Bounds checks that abort, and one that prints and goes on.
#include "kernel.h"

#include <assert.h>
#include <stdio.h>

static double at(const double *array, size_t length, size_t index) {
  assert(index < length);
  return array[index];
}

void kernel(int m, int n, int p, double *c, const double *a, size_t a_length, const double *b,
            size_t b_length, int columns) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      if (j >= columns)
        puts("no such column");
      for (int k = 0; k < p; k++)
        c[i * n + j] += at(a, a_length, i * p + k) * at(b, b_length, k * n + j);
    }
}

TEST(m, n, p) {
  OUT(double, c, m * n);
  IN(double, a, m * p);
  IN(double, b, p * n);
  RUN(m, n, p, c, a, m * p, b, p * n, n);
}
