// A Cholesky factor in place, as the textbooks spell it, over an array of row pointers.
#include "bench.h"

#include <math.h>

KERNEL void cholesky(int n, double **a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      double sum = a[i][j];
      for (int k = 0; k < j; k++)
        sum -= a[i][k] * a[j][k];
      if (i == j)
        a[i][j] = sqrt(sum);
      else
        a[i][j] = sum / a[j][j];
    }
}

int main(void) {
  int n = 1100;
  ARRAY(double, cells, n * n);
  double **rows = allocate(n * sizeof *rows);
  for (int i = 0; i < n; i++)
    rows[i] = (double *)cells + i * n;
  MEASURE_AFTER(strengthen_diagonal(cells, n), cholesky(n, rows), double, cells, n * n);
}
