// Within one step, the table that is read is not the one that is written. Across steps it is.
#include "fault.h"

enum { N = 40, STEPS = 4 };
double *even[N], *odd[N], rows[(STEPS + 1) * N * N], sums[N * N];

KERNEL void kernel(long steps, long n, double *restrict sums, double *fresh) {
  double **now = even, **next = odd;
  for (long t = 1; t <= steps; t++) {
    for (long i = 0; i < n; i++) {
      for (long j = 0; j < n; j++)
        sums[i * n + j] += now[i][j];
      next[i] = fresh + (t * n + i) * n;
    }
    double **old = now;
    now = next;
    next = old;
  }
}

int main(void) {
  volatile long steps = STEPS, n = N;
  fill(rows, (STEPS + 1) * N * N);
  for (volatile int i = 0; i < N; i++)
    even[i] = odd[i] = rows + i * N;
  kernel(steps, n, sums, rows);
  print(sums, sizeof sums);
}
