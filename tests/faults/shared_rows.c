// Rows from malloc pass the check in any order, and rows that are shared do not.
// trace: kernel.0: optimized
// trace: original: a row of `c` overlaps another of `c` or `a`
#include "fault.h"
#include <stdlib.h>

enum { N = 40 };

KERNEL void kernel(int n, double **c, double **a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i][j] += a[i][k] * a[k][j];
}

KERNEL void run(double **c, double **a) {
  volatile int n = N;
  for (volatile int i = 0; i < N; i++)
    fill(c[i], N), fill(a[i], N);
  kernel(n, c, a);
  for (volatile int i = 0; i < N; i++)
    print(c[i], N * sizeof(double));
}

int main(void) {
  double *c[N], *a[N];
  for (volatile int i = 0; i < N; i++) {
    c[i * 7 % N] = malloc(2 * N * sizeof(double));
    a[N - 1 - i] = malloc(2 * N * sizeof(double));
  }
  run(c, a);
  // Each row in turn is another of its own matrix, or shares one cell with one of the other.
  for (volatile int i = 0; i < N; i++) {
    double *own = c[i];
    c[i] = c[(i + 11) % N];
    run(c, a);
    c[i] = a[i * 3 % N] + N - 1;
    run(c, a);
    c[i] = own;
  }
}
