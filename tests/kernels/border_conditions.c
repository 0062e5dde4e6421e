// A stencil through time whose border cells test for their neighbours.
#include "kernel.h"

void kernel(int steps, int m, int n, double *a, double *b) {
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) {
        double up = i > 0 ? a[(i - 1) * n + j] : 0, left = j > 0 ? a[i * n + j - 1] : 0;
        double down = i < m - 1 ? a[(i + 1) * n + j] : 0, right = j < n - 1 ? a[i * n + j + 1] : 0;
        b[i * n + j] = 0.2 * (a[i * n + j] + up + left + down + right);
      }
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        a[i * n + j] = b[i * n + j];
  }
}

TEST(steps, m, n) {
  ONLY_IF(n != 1);
  OUT(double, a, m * n);
  OUT(double, b, m * n);
  RUN(steps, m, n, a, b);
}
