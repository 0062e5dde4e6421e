// Two rows of one array that take turns, where LLVM chooses between two offsets.
#include "kernel.h"

void kernel(int steps, int n, double u[2][n]) {
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < n - 1; i++)
      u[(t + 1) % 2][i] = (u[t % 2][i - 1] + u[t % 2][i] + u[t % 2][i + 1]) / 3;
}

TEST(steps, n) {
  OUT(double, u, 2 * (n + 2));
  RUN(steps, n + 2, u);
}
