// Two outer loops only overwrite the same cells. They may change places, but the last write must win.
// flags: -O2 -fno-math-errno
// trace: kernel.0: optimized
#include <math.h>

#include "fault.h"

KERNEL void kernel(int n, int m, double *c, const double *a, const double *b) {
  for (int t = 0; t < n; t++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        c[j * m] = a[i * n + i / 2] - pow(b[2 * j + 1], a[i]);
}

double a[1640], b[400], c[400];

int main(void) {
  volatile int n = 40, m = 10;
  fill(a, 1640);
  fill(b, 400);
  kernel(n, m, c, a, b);
  print(c, sizeof c);
}
