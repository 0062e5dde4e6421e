// Operands that only the new loops make constants of. LLVM would fold them to other bits.
#include "fault.h"
#include <math.h>

enum { N = 70, COLUMNS = 16 };
double noise[N * N];
float a[N * N], c[N * COLUMNS], d[N * COLUMNS];

KERNEL void by_counter(long n, float *restrict c, const float *restrict a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < COLUMNS; j++) {
      float sum = 0;
      for (long k = 0; k < n; k++)
        sum += a[i * n + k] * a[k * COLUMNS + j];
      c[i * COLUMNS + j] = (j * 0.73f + sum) * (j * 0.29f - 0.13f) * sinhf(j * 0.21f);
    }
}

KERNEL void by_store(long n, float *restrict c, float *restrict d) {
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < n / 5; j++)
      d[i * COLUMNS + j] = 1.7f;
    for (long j = 0; j < n / 5; j++)
      c[i * COLUMNS + j] = d[i * COLUMNS + j] * 0.37f - c[i * COLUMNS + j];
  }
}

// Here LLVM folds the original's last iterations, so only the original has clang's bits.
KERNEL void by_llvm(float *restrict row) {
  for (int j = 0; j < 1019; j++)
    row[j] += j * 0.37f;
}

int main(void) {
  volatile long n = N;
  fill(noise, N * N);
  for (volatile int i = 0; i < N * N; i++)
    a[i] = noise[i];
  by_counter(n, c, a), print(c, sizeof c);
  by_store(n, c, d), print(c, sizeof c);
  by_llvm(a), print(a, sizeof a);
}
