// What LLVM's own passes can do is left to them. The last pragma lets them regroup a sum.
// flags: -fopenmp-simd
// flags: -Rpass=polly-jscop|loop-vectorize|loop-unroll
// remark: a pragma asks for a vector width, which LLVM does
// remark: vectorized loop (vectorization width: 16
// remark: a pragma asks for unrolling, which LLVM does
// remark: unrolled loop by a factor of 5
// remark: a pragma asks for vectorization, which LLVM does
// never: is part of
#include "fault.h"

#define NEST(name, pragma)                                                                         \
  KERNEL void name(int n, double *restrict sums, const double *a) {                                \
    for (int i = 0; i < n; i++) {                                                                  \
      double sum = 0;                                                                              \
      _Pragma(pragma) for (int j = 0; j < n; j++)                                                  \
        sum += a[i * n + j];                                                                       \
      sums[i] += sum;                                                                              \
    }                                                                                              \
  }

NEST(wide, "clang loop vectorize_width(16)")
NEST(unrolled, "unroll 5")
NEST(regrouped, "omp simd reduction(+ : sum)")

double a[10000], sums[100];

int main(void) {
  volatile int n = 100;
  fill(a, 10000);
  wide(n, sums, a), unrolled(n, sums, a), regrouped(n, sums, a);
  print(sums, sizeof sums);
}
