// A row length and a pointer that the original loads only if an inner loop runs.
#include "kernel.h"

struct table {
  double *cells;
  long width;
};

void kernel(int n, const struct table *pairs, const double *x) {
  for (int i = 0; i <= n; i++)
    for (int j = i + 1; j <= n; j++)
      pairs->cells[i * pairs->width + j - 1] += x[i] * x[j];
}

TEST(n) {
  OUT(double, cells, n * n);
  IN(double, x, n + 1);
  RUN(n, n ? &(struct table){cells, n} : NULL, x);
}
