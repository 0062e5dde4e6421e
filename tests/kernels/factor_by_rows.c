// L and U, one row after another.
#include "kernel.h"

void kernel(int n, double a[n][n]) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) {
      double rest = a[i][j];
      for (int k = 0; k < j; k++)
        rest -= a[i][k] * a[k][j];
      a[i][j] = rest / a[j][j];
    }
    for (int j = i; j < n; j++)
      for (int k = 0; k < i; k++)
        a[i][j] -= a[i][k] * a[k][j];
  }
}

TEST(n) {
  ONLY_IF(n <= 385);
  OUT(double, a, n * n);
  PREPARE;
  for (int i = 0; i < n; i++)
    ((double *)a)[i * n + i] += n + 1;
  RUN(n, a);
}
