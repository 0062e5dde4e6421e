// A scalar that is multiplied in each iteration must not be split into lanes.
// trace: kernel.0: optimized
#include "fault.h"

KERNEL double kernel(int n, double factor, double *a) {
  double scale = 1;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      a[i * n + j] *= scale;
      scale *= factor;
    }
  return scale;
}

double a[37 * 37];

int main(void) {
  volatile int n = 37;
  fill(a, n * n);
  printf("%a\n", kernel(n, 1.0003, a));
  print(a, sizeof a);
}
