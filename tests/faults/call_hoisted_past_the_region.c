// LLVM computes the logarithm before the loops, and moves it back under its test only if nothing else uses it.
// flags: -O1 -march=x86-64
// trace: sums.0: optimized
#include "fault.h"
#include <errno.h>
#include <math.h>

KERNEL void sums(int n, double *restrict a, const float *restrict c) {
  for (int i = 0; i < n; i++) {
    double sum = tanh(c[0] > 0 ? log(c[0]) : 0);
    for (int k = 33; k-- > 0;) {
      a[k] += i;
      sum += sqrt(a[k]);
    }
    a[0] = sum;
  }
}

int main(void) {
  static double a[33];
  static volatile float negative = -1;
  float c = negative;
  volatile int n = 4;
  errno = 0;
  sums(n, a, &c);
  printf("%d\n", errno);
  print(a, sizeof a);
}
