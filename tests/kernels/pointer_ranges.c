// Ranges that are given by two pointers each, as in C++.
#include "kernel.h"

void kernel(double *y, double *y_end, const double *x, const double *x_end) {
  for (; y != y_end; y++)
    for (const double *term = x; term != x_end; term++)
      *y += *term * *y;
}

TEST(m, n) {
  OUT(double, y, m);
  IN(double, x, n);
  RUN(y, (double *)y + m, x, (double *)x + n);
}
