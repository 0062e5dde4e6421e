// Heat along a rod, in two rows that take turns by `t % 2`.
#include "bench.h"

KERNEL void heat_rod(int steps, int n, double u[2][n]) {
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < n - 1; i++)
      u[(t + 1) % 2][i] = u[t % 2][i] + 0.2 * (u[t % 2][i - 1] - 2 * u[t % 2][i] + u[t % 2][i + 1]);
}

int main(void) {
  int steps = 200, n = 4000000;
  ARRAY(double, u, 2 * n);
  MEASURE(heat_rod(steps, n, u), double, u, 2 * n);
}
