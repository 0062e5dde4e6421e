// Without SSE2 a double is computed on the x87, whose results depend on what is spilled.
// flags: -mno-sse2
// remark: depend on how the code is arranged
#include "fault.h"

enum { N = 40 };
double a[N * N], c[N * N];

KERNEL void kernel(long n, double *restrict c, const double *restrict a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      for (long k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * a[k * n + j];
}

int main(void) {
  volatile long n = N;
  fill(a, N * N);
  kernel(n, c, a);
  print(c, sizeof c);
}
