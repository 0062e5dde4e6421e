// Lanes past the end of a row, or on the other side of a branch, must leave no trace.
#include "fault.h"
#include <errno.h>
#include <fenv.h>
#include <math.h>

enum { N = 43 };
double a[N * N], b[N * N], c[N * N];
float f[N * N];
double negative[N];

#define PRODUCT(name, term, result)                                                                \
  KERNEL void name(long n, double *restrict c, const double *restrict a, const double *restrict b) { \
    for (long i = 0; i < n; i++)                                                                   \
      for (long j = 0; j < n; j++) {                                                               \
        double sum = 0;                                                                            \
        for (long k = 0; k < n; k++)                                                               \
          sum += term;                                                                             \
        c[i * n + j] = result;                                                                     \
      }                                                                                            \
  }
PRODUCT(quotients, a[i * n + k] / b[k * n + j], sum)
PRODUCT(logarithms, a[i * n + k] - b[k * n + j], sum > 0 ? log(sum) : 0)
PRODUCT(narrow, f[k * n + j] / f[k * n + j + 1] * a[i * n + k], (int)sum)
PRODUCT(guarded, a[k * n + j] > 0.02 ? b[k * n + j] / (a[k * n + j] - 0.01) : 0, sum)
PRODUCT(infinities, a[i * n + k] * b[k * n + j], sum)

// LLVM has the logarithm before the test that decides whether it is needed.
KERNEL void late_test(long n, double *restrict c, const double *restrict a, const double *restrict b) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      double x = -b[i * n + j];
      c[i * n + j] = a[j * n + i] > 0 ? 1 : x > 0 && log10(x) > 0 ? sqrt(log10(x)) : 0;
    }
}

// The logarithm is computed once for a row, and only if it is chosen.
KERNEL void per_row(long n, double *restrict c, const double *restrict a, const double *restrict b) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      double sum = negative[i] > 0 ? log(negative[i]) : 0;
      for (long k = 0; k < n; k++)
        sum += a[k * n + j];
      c[i * n + j] = sum;
    }
}

KERNEL void try(__typeof__(quotients) *volatile kernel) {
  feclearexcept(FE_ALL_EXCEPT);
  errno = 0;
  kernel(N - 1, c, a, b);
  printf("%d %d ", errno, fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
  print(c, sizeof c);
}

int main(void) {
  fill(a, N * N), fill(b, N * N);
  for (volatile int i = 0; i < N * N; i++)
    f[i] = b[i], negative[i % N] = -b[i];
  try(quotients), try(logarithms), try(narrow), try(guarded), try(late_test), try(per_row);
  a[5] = INFINITY;
  try(infinities);
}
