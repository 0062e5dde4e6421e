// The time loop's check fails, since it reports at some steps. The nest in it must still run optimized.
// trace: steps.0: original
// trace: steps.0.0: optimized
// remark: steps.0.0: it runs where steps.0 does not
#include "fault.h"
#include <stdlib.h>

KERNEL void steps(int count, int last, int n, double *restrict sums, const double *restrict a) {
  for (int step = 0; step < count; step++) {
    for (int j = 0; j < n; j++)
      for (int i = 0; i < n; i++)
        sums[j] += a[i * n + j] * step;
    if (step == last) {
      print(sums, n * sizeof *sums);
      exit(0);
    }
  }
}

int main(void) {
  static double sums[60], a[3600];
  fill(a, 3600);
  volatile int count = 9, last = 5, n = 60;
  steps(count, last, n, sums, a);
}
