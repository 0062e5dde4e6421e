// Pragmas that LLVM cannot meet direct our schedule, and their follow-ups reach the new loops.
// flags: -fopenmp-simd
// flags: -Rpass=polly-jscop|loop-vectorize|loop-unroll
// remark: jammed.0: as its pragmas ask: unroll-and-jam S0.0 3
// remark: pragmas_met.c:21:5: remark: vectorized loop (vectorization width: 16
// remark: remark: unrolled loop by a factor of 5
// trace: jammed.0: optimized
// remark: outer_lanes.0: as its pragmas ask: vectorize S0.0 4
// trace: outer_lanes.0: optimized
// remark: distributed.0: as its pragmas ask: distribute S1.0 S1
// remark: remark: vectorized loop (vectorization width: 32
// trace: distributed.0: optimized
// remark: any_lanes.0: S0: loop 2 in
// trace: any_lanes.0: optimized
#include "fault.h"

KERNEL void jammed(int n, double *restrict a, const double *b) {
#pragma unroll_and_jam(3)
  for (int i = 0; i < n; i++)
#pragma clang loop vectorize_width(16) unroll_count(5)
    for (int j = 0; j < n; j++)
      a[i * n + j] += b[j];
}

KERNEL void outer_lanes(int n, double *a) {
#pragma omp simd simdlen(4)
  for (int i = 0; i < n; i++)
    for (int j = 1; j < n; j++)
      a[j * n + i] += a[(j - 1) * n + i] * 0.5;
}

KERNEL void distributed(int n, double *restrict a, double *b) {
#pragma clang loop distribute(enable) vectorize_width(32)
  for (int i = 0; i < n; i++) {
    a[i] += 1;
    b[i] *= a[i];
  }
}

KERNEL void any_lanes(int n, double *c, const double *a) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
#pragma omp simd
      for (int j = 0; j < n; j++)
        c[i * n + j] += a[i * n + k] * a[k * n + j];
}

double a[10000], b[10000];

int main(void) {
  volatile int n = 100;
  fill(a, 10000), fill(b, 10000);
  jammed(n, a, b), outer_lanes(n, a), distributed(n, a, b), any_lanes(n, b, a);
  print(a, sizeof a), print(b, sizeof b);
}
