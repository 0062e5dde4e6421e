// A product of matrices that are tables of row pointers, with the rows in three orders.
#include "kernel.h"
#include "rows.h"

void kernel(int m, int n, int p, double **c, double **a, double **b) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      c[i][j] = 0;
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
    }
}

TEST(m, n, p) {
  OUT(double, c, m * n);
  IN(double, a, m * p);
  IN(double, b, p * n);
  RUN(m, n, p, ROWS(double, c, m, n, SHUFFLED), ROWS(double, a, m, p, ASCENDING),
      ROWS(double, b, p, n, DESCENDING));
}
