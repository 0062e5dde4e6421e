// The loop cannot end without loading `more->rows`, but it leaves by an error before it does.
#include "fault.h"
#include <stdlib.h>

enum { N = 30 };
struct more { long rows; };
double a[N * N], sums[N * N];

KERNEL _Noreturn void give_up(void) {
  print(sums, sizeof sums);
  exit(0);
}

KERNEL void kernel(long least, struct more *more, long n, double *restrict sums, double *restrict a) {
  for (long i = 0; i < least || i < more->rows; i++) {
    if (i >= n)
      give_up();
    for (long j = 0; j < n; j++)
      sums[i * n + j] += a[j * n + i];
  }
}

int main(void) {
  volatile long n = N;
  struct more *volatile missing = 0;
  fill(a, N * N);
  kernel(n + 5, missing, n, sums, a);
}
