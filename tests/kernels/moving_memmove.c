// memmove in both directions within a row, and from one array to another.
#include "kernel.h"
#include <string.h>

void kernel(int m, int n, double *up, double *down) {
  for (int i = 0; i < m; i++) {
    double *u = up + i * (n + 1), *d = down + i * (n + 1);
    memmove(u + 1, u, n * sizeof *u);
    memmove(d, d + 1, n * sizeof *d);
    for (int j = 0; j <= n; j++)
      d[j] -= u[j];
    memmove(u, d, n * sizeof *u);
  }
}

TEST(m, n) {
  OUT(double, up, m * (n + 1));
  OUT(double, down, m * (n + 1));
  RUN(m, n, up, down);
}
