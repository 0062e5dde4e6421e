// If the two `log1pf` become one, LLVM calls `log10f` ahead of its test, and that sets errno.
// trace: overlap
#include "fault.h"
#include <errno.h>
#include <math.h>

enum { N = 20 };
float data[2 * N * N];

KERNEL void kernel(long n, float *out, const float *in) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      float x = in[i * n + j];
      out[i * n + j] = x > -1 && log1pf(x) > 0 && log10f(log1pf(x)) > 0 ? sqrtf(x) : x;
    }
}

int main(void) {
  volatile long n = N;
  for (volatile int i = 0; i < 2 * N * N; i++)
    data[i] = -0.5f;
  errno = 0;
  kernel(n, data, data + 1);
  printf("%d\n", errno);
}
