// The inner loop overwrites one cell, so threads could share it with a copy each. But it runs inside
// the lanes of the outer loop, where nothing can be private.
// options: --parallel
// trace: kernel.0: optimized
#include "fault.h"

KERNEL void kernel(double *last, double *sums, const double *a) {
  for (int i = 0; i < 100; i++)
    for (int j = 0; j < 200; j++) {
      sums[j] += a[j];
      last[i] = a[j];
    }
}

double a[300], sums[300], last[100];

int main(void) {
  fill(a, 300);
  kernel(last, sums, a);
  print(last, sizeof last);
  print(sums, sizeof sums);
}
