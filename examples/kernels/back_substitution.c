// An upper triangular system, solved from the last row up for many right-hand sides.
#include "bench.h"

KERNEL void solve(int n, int sides, double x[n][sides], double u[n][n]) {
  int s, i, k;
#pragma scop
  for (s = 0; s < sides; s++)
    for (i = n - 1; i >= 0; i--) {
      for (k = i + 1; k < n; k++)
        x[i][s] -= u[i][k] * x[k][s];
      x[i][s] /= u[i][i];
    }
#pragma endscop
}

int main(void) {
  int n = 900, sides = 600;
  ARRAY(double, u, n * n);
  ARRAY(double, x, n * sides);
  strengthen_diagonal(u, n);
  MEASURE(solve(n, sides, x, u), double, x, n * sides);
}
