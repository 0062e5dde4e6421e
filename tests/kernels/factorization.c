// Gaussian elimination in place, without pivoting.
#include "kernel.h"

void kernel(int n, double a[n][n]) {
  for (int pivot = 0; pivot < n; pivot++)
    for (int i = pivot + 1; i < n; i++) {
      a[i][pivot] /= a[pivot][pivot];
      for (int j = pivot + 1; j < n; j++)
        a[i][j] -= a[i][pivot] * a[pivot][j];
    }
}

TEST(eliminations) {
  int n = eliminations + 1;
  ONLY_IF(eliminations <= 385);
  OUT(double, a, n * n);
  PREPARE;
  // A dominant diagonal keeps every value finite.
  for (int i = 0; i < n; i++)
    ((double *)a)[i * n + i] += n + 1;
  RUN(n, a);
}
