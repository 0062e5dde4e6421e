// Two buffers that change roles at each time step, and the last one used afterwards.
#include "kernel.h"

double kernel(int steps, int n, double *now, double *next) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i <= n; i++)
      next[i] = (now[i - 1] + now[i] + now[i + 1]) / 3;
    double *old = now;
    now = next;
    next = old;
  }
  return now[1];
}

TEST(steps, n) {
  OUT(double, a, n + 2);
  OUT(double, b, n + 2);
  RUN_RETURNING(double, steps, n, a, b);
}
