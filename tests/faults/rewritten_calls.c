// LLVM makes `exp2` of this `pow`, and knows neither what that does nor what `erfc` does.
// trace: kernel.0: optimized
// never: the call of
#include <errno.h>
#include <math.h>

#include "fault.h"

KERNEL void kernel(int n, double scale, double *restrict c, const double *restrict a) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      c[i * n + j] += pow(2, scale * a[i * n + j]) + erfc(a[j * n + i]);
}

double a[400], c[400];

int main(void) {
  fill(a, 400);
  for (volatile int n = 20, scale = 1; scale <= 10000; scale *= 10000) {
    errno = 0;
    kernel(n, scale, c, a);
    printf("%d\n", errno);
    print(c, sizeof c);
  }
}
