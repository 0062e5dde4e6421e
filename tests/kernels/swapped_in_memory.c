// Buffers whose pointers are swapped in memory, as std::swap does with two vectors.
#include "kernel.h"

void kernel(int steps, int n, double **now, double **next) {
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      (*next)[i] = (*now)[i] - (*now)[n - 1 - i] / 4;
    double *old = *now;
    *now = *next;
    *next = old;
  }
}

TEST(steps, n) {
  OUT(double, a, n);
  OUT(double, b, n);
  double *now = a, *next = b;
  RUN(steps, n, &now, &next);
  bool swapped[] = {now == b, next == a};
  KEEP(swapped);
}
