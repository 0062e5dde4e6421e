// If the calls of `log1pf` become one, LLVM calls `log10f` ahead of its test, and that sets errno.
// flags: -O2
// trace: overlap
#include "fault.h"
#include <errno.h>
#include <math.h>

#define INNER(x) (x > 0 ? (float)log10(x) : 0)
#define FIRST(x) (INNER(x) > -1 ? log1pf(INNER(x)) : 0)
#define SECOND(x) (FIRST(x) > 0 ? log10f(FIRST(x)) : 0)

enum { N = 20 };
float data[2 * N * N];

KERNEL void kernel(long n, float *out, const float *in) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      float x = in[i * n + j];
      out[i * n + j] = x + (SECOND(x) > 0 ? sqrtf(SECOND(x)) : 0);
    }
}

int main(void) {
  volatile long n = N;
  for (volatile int i = 0; i < 2 * N * N; i++)
    data[i] = 0.5f;
  errno = 0;
  kernel(n, data, data + 1);
  printf("%d\n", errno);
}
