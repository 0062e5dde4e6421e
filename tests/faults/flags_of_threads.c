// The caller sees the floating-point exceptions that any thread raises.
// options: --parallel
// trace: kernel.0: optimized
#include "fault.h"
#include <fenv.h>

enum { N = 600 };
double a[N * N], c[N * N];

KERNEL void kernel(long n, double *restrict c, const double *restrict a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      c[i * n + j] = 1 / a[i * n + j];
}

int main(void) {
  volatile long n = N;
  for (volatile int row = 0; row < N; row += 37) {
    fill(a, N * N);
    a[row * N] = 0;
    feclearexcept(FE_ALL_EXCEPT);
    kernel(n, c, a);
    printf("%d\n", fetestexcept(FE_DIVBYZERO));
  }
}
