// A logarithm that is the same for the whole nest must not run ahead of the two tests that guard it.
// flags: -O1 -march=x86-64-v2
// options: --scheduler=isl
// trace: sums.0: optimized
#include "fault.h"
#include <errno.h>
#include <math.h>

enum { N = 43 };
float a[N * N], c[N], x[N] = {-1};

KERNEL void sums(short m, short p, float *c, float (*a)[p + 2], float *x) {
  for (int j = 0; j < m; j++) {
    float sum = (x[0] > 0 ? (float)sqrt(x[0]) : 0) > 0 ? log2f(x[0] > 0 ? (float)sqrt(x[0]) : 0) : 0;
    for (int k = 2; k < p - 2; k++)
      sum += x[k] * a[j][k + 1];
    c[j] = sum >= 0 ? sqrtf(sum) : 0;
  }
}

int main(void) {
  __typeof__(sums) *volatile kernel = sums;
  errno = 0;
  kernel(N, N - 2, c, (void *)a, x);
  printf("%d ", errno);
  print(c, sizeof c);
}
