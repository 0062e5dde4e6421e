// Scalars that branches and loops on data define, and that later statements and the caller use.
// trace: kernel.0: optimized
#include "fault.h"

KERNEL double kernel(int n, double *restrict c, const double *a) {
  double last = -1;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double x = a[i * n + j];
      if (x > 0.1) {
        c[j] += last;
        last = x;
      } else
        while (x < 0.5)
          x += x;
      c[n + i * n + j] = x + last;
    }
  return last;
}

double a[900], c[930];

int main(void) {
  volatile int n = 30;
  fill(a, 900);
  double last = kernel(n, c, a);
  print(c, sizeof c), print(&last, sizeof last);
}
