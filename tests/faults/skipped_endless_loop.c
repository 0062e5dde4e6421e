// The bound of a loop or a fill that never runs may be anything, and must not be counted up to.
// trace: loop.0: optimized
// trace: loop.0: original: a loop that data may skip has over
// trace: clear.0: optimized
// trace: clear.0: original: a loop that data may skip has over
#include <string.h>

#include "fault.h"

KERNEL void loop(int m, long n, double *restrict c, const double *restrict a, double least) {
  for (int i = 0; i < m; i++)
    if (a[i] > least)
      for (long j = 0; j < n; j++)
        c[j] = c[j] * a[i] + 1;
}

KERNEL void clear(int m, long n, double *restrict c, const double *restrict a, double least) {
  for (int i = 0; i < m; i++)
    if (a[i] > least)
      memset(c + i * n, 0, n * sizeof *c);
}

double a[20], c[400];

int main(void) {
  volatile long m = 20, huge = 1l << 36;
  fill(a, 20);
  fill(c, 400);
  loop(m, m, c, a, 0.1);
  loop(m, huge, c, a, 1);
  print(c, sizeof c);
  clear(m, m, c, a, 0.1);
  clear(m, huge, c, a, 1);
  print(c, sizeof c);
}
