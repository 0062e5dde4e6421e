// A loop that moves into a function for threads has a statement that follows its data, and the calls
// of the runtime need source lines.
// options: --parallel
// flags: -g
// trace: kernel.0: optimized
// remark: threads
#include "fault.h"

KERNEL void kernel(int n, double *restrict c, const double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double x = a[i * n + j];
      while (x < 1)
        x *= 3;
      if (x > 2)
        c[i * n + j] = x;
    }
}

double a[10000], c[10000];

int main(void) {
  volatile int n = 100;
  fill(a, 10000);
  kernel(n, c, a);
  print(c, sizeof c);
}
