// Implicit smoothing by alternating directions: there and back along the rows, then the columns.
#include "bench.h"

KERNEL void smooth(int steps, int n, double u[n][n], double w[n][n]) {
  int t, i, j;
#pragma scop
  for (t = 0; t < steps; t++) {
    for (i = 0; i < n; i++) {
      for (j = 1; j < n; j++)
        u[i][j] = (u[i][j] + u[i][j - 1]) / (3 + w[i][j]);
      for (j = n - 2; j >= 0; j--)
        u[i][j] += 0.4 * u[i][j + 1];
    }
    for (j = 0; j < n; j++) {
      for (i = 1; i < n; i++)
        u[i][j] = (u[i][j] + u[i - 1][j]) / (3 + w[i][j]);
      for (i = n - 2; i >= 0; i--)
        u[i][j] += 0.4 * u[i + 1][j];
    }
  }
#pragma endscop
}

int main(void) {
  int steps = 20, n = 1000;
  ARRAY(double, w, n * n);
  ARRAY(double, u, n * n);
  MEASURE(smooth(steps, n, u, w), double, u, n * n);
}
