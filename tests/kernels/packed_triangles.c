// A running pointer and a running index, through rows that grow and rows that shrink.
#include "kernel.h"

void kernel(int n, double *lower, const double *upper, double *y) {
  long next = 0;
  for (int i = 0; i < n; i++) {
    for (int j = 0; j <= i; j++)
      *lower++ += y[j];
    for (int j = i; j < n; j++)
      y[j] -= upper[next++];
  }
}

TEST(n) {
  OUT(double, lower, n * (n + 1) / 2);
  IN(double, upper, n * (n + 1) / 2);
  OUT(double, y, n);
  RUN(n, lower, upper, y);
}
