// Buffers that are picked by the parity of the time step, after a loop that names one of them.
#include "kernel.h"

void kernel(int steps, int n, float *even, float *odd) {
  for (int i = 0; i < n; i++)
    even[i] += odd[i];
  for (int t = 0; t < steps; t++) {
    float *from = t % 2 ? odd : even, *to = t % 2 ? even : odd;
    for (int i = 0; i < n; i++)
      to[i] = from[i] - from[n - 1 - i] / 4;
  }
}

TEST(steps, n) {
  OUT(float, a, n);
  OUT(float, b, n);
  RUN(steps, n, a, b);
}
