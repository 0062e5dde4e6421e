// Two iterations update the last cell of each row, so a panel cannot have a cell for each.
// flags: -O1
// trace: kernel.0: optimized
#include "fault.h"

KERNEL void kernel(int steps, int n, double c[restrict][9], double a[restrict][9], double *restrict w) {
  for (int t = 0; t < steps; t++)
    for (int i = 0; i < n; i++) {
      for (int j = 0; j < 9; j++)
        c[i][j + 1 < 8 ? j + 1 : 8] -= a[i][j] * w[t];
      for (int j = 0; j < 9; j++)
        a[i][j] -= w[t];
    }
}

double c[90][9], a[90][9], w[5];

int main(void) {
  volatile int steps = 5, n = 90;
  fill(a[0], 90 * 9);
  fill(w, 5);
  kernel(steps, n, c, a, w);
  print(c, sizeof c);
}
