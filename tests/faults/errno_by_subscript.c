// An array is errno under another name: directly, as bytes, and as a row of a table.
// trace: flat.0: original: `status` and errno overlap
// trace: flat.0: optimized
#include "fault.h"
#include <errno.h>
#include <math.h>

enum { N = 20 };
double x[N * N], y[N * N];
int seen[N * 4];

#define NEST(name, type, cell)                                                                     \
  KERNEL void name(long n, long m, type status, int *restrict seen, double *restrict y) {          \
    for (long i = 0; i < n; i++) {                                                                 \
      for (long j = 0; j < n; j++)                                                                 \
        y[i * n + j] = sqrt(x[i * n + j]);                                                         \
      for (long k = 0; k < m; k++)                                                                 \
        seen[i * m + k] = cell + 1;                                                                \
    }                                                                                              \
  }
NEST(flat, const int *, status[k])
NEST(bytes, const char *, status[k])
NEST(rows, int *const *, status[i][k])

int main(void) {
  volatile long n = N, one = 1;
  int other = 7, *table[N];
  fill(x, N * N);
  x[N * N / 2] = -1;
  for (int i = 0; i < N; i++)
    table[i] = &errno;
  errno = 0, flat(n, one, &errno, seen, y), print(seen, sizeof seen);
  errno = 0, flat(n, one, &other, seen, y), print(seen, sizeof seen);
  errno = 0, bytes(n, 4 * one, (char *)&errno, seen, y), print(seen, sizeof seen);
  errno = 0, rows(n, one, table, seen, y), print(seen, sizeof seen);
}
