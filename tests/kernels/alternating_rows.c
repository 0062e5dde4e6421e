// A time loop that flips between two rows of one array.
#include "kernel.h"

void kernel(int steps, int n, double *a) {
  int current = 0;
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i <= n; i++)
      a[(current ^ 1) * (n + 2) + i] = 0.5 * (a[current * (n + 2) + i - 1] + a[current * (n + 2) + i + 1]);
    current ^= 1;
  }
}

TEST(steps, n) {
  OUT(double, a, 2 * (n + 2));
  RUN(steps, n, a);
}
