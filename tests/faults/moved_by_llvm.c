// LLVM's later passes must not run an operation for instances or lanes that only our loops have.
// flags: -march=native -fno-math-errno
// trace: masked.0: optimized
// trace: hoisted.0: optimized
// trace: fields.0: optimized
#include "fault.h"
#include <fenv.h>
#include <math.h>

// The loop vectorizer would load zeros for the copies past the last row, and divide them.
KERNEL void masked(int n, int m, float *restrict a, const float *b, const float *c) {
#pragma unroll_and_jam(3)
  for (int i = 0; i < n; i++)
    for (int k = 0; k < 64; k++)
      a[i * 64 + k] += b[i * 64 + k] / c[i * m];
}

// Their factor, zero times infinity, does not depend on the inner loop.
KERNEL void hoisted(int n, int m, float *restrict a, const float *b) {
#pragma unroll_and_jam(3)
  for (int i = 0; i < n; i++)
    for (int k = 0; k < m; k++)
      a[i * 64 + k] = b[k] * ((float)(n - i) * INFINITY);
}

// The vector combiner would divide the fields between those that are used.
KERNEL void fields(int n, int m, float (*restrict a)[2], const float *b, const float (*c)[2]) {
  for (int i = 0; i < n; i++)
#pragma clang loop vectorize_width(16)
    for (int j = 0; j < m; j++)
      for (int k = 0; k < n; k++)
        a[k * 64 + j][0] += b[k * 64 + i] / c[i * 64 + j][0];
}

static float a[4096], b[4096], c[4096];

static void report(void) {
  printf("%d ", fetestexcept(FE_INVALID | FE_DIVBYZERO));
  feclearexcept(FE_ALL_EXCEPT);
  print(a, sizeof a);
}

int main(void) {
  for (volatile int i = 0; i < 4096; i++)
    b[i] = i + 1, c[i] = i + 2;
  volatile int n = 4, m = 40;
  masked(n, m, a, b, c), report();
  hoisted(n, m, a, b), report();
  fields(n, m, (void *)a, b, (void *)c), report();
}
