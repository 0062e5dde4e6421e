// A test of a size's parity or remainder, or of a flag that chooses a size, is the program's own
// choice: no outcome is the rare one.
// trace: halves.0: optimized
// trace: halves.1: optimized
// trace: leftover.1: optimized
// trace: chosen.0: optimized
// trace: chosen.1: optimized
// never: is tiny
#include "fault.h"

KERNEL void halves(int n, double *restrict c, const double *restrict a) {
  if (n % 2 == 0)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        c[i * n + j] += a[j * n + i];
  else
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        c[j * n + i] *= a[i];
}

KERNEL void leftover(int n, double *restrict c, const double *restrict a) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++)
      c[i * n + j] += a[j];
    for (int j = 0; j < n % 10; j++)
      c[i * n + j] *= a[i];
  }
}

KERNEL void chosen(int lower, int m, int n, double *restrict c, const double *restrict a) {
  int rows = lower ? m : n;
  for (volatile int i = 0; i < rows; i++)
    c[i] += 1;
  if (lower)
    for (int i = 0; i < rows; i++)
      for (int j = 0; j < n; j++)
        c[i * n + j] += a[j];
  else
    for (int i = 0; i < rows; i++)
      for (int j = 0; j < m; j++)
        c[j * n + i] *= a[i];
}

double a[441], c[441];

int main(void) {
  volatile int n = 20;
  fill(a, 441);
  halves(n, c, a);
  halves(n + 1, c, a);
  leftover(n, c, a);
  chosen(n, n, n + 1, c, a);
  chosen(n - 20, n, n + 1, c, a);
  print(c, sizeof c);
}
