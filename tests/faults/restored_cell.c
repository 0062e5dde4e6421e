// Writing back what was read does something if another array overlaps the cell.
// trace: kernel.0: optimized
// trace: overlap
#include "fault.h"

KERNEL void kernel(int n, double *saved, double *c, const double *restrict a) {
  for (int i = 0; i < n; i++) {
    double old = saved[i], sum = 0;
    for (int j = 0; j < n; j++)
      sum += a[i * n + j];
    c[i] = sum;
    saved[i] = old;
  }
}

double a[400], c[40];

int main(void) {
  volatile int n = 20;
  fill(a, 400);
  kernel(n, c, c + 20, a);
  kernel(n, c, c, a);
  print(c, sizeof c);
}
