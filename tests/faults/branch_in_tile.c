// Two statements of a tile share a load, and the first of them stands under a branch.
// trace: optimized
#include "fault.h"

enum { N = 37 };
double row[N], signs[N * N], some[N * N], all[N * N];

KERNEL void kernel(long n, double *restrict some, double *restrict all) {
#pragma unroll_and_jam(2)
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      double value = row[j];
      if (signs[i * n + j] > 0.02)
        some[i * n + j] = value;
      all[i * n + j] = value * 3;
    }
}

int main(void) {
  volatile long n = N;
  fill(row, N), fill(signs, N * N);
  kernel(n, some, all);
  print(some, sizeof some), print(all, sizeof all);
}
