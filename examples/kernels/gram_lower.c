// The lower triangle of X^T X.
#include "bench.h"

KERNEL void gram_lower(int rows, int n, double gram[n][n], double x[rows][n]) {
  int i, j, r;
#pragma scop
  for (i = 0; i < n; i++)
    for (j = 0; j <= i; j++) {
      gram[i][j] = 0;
      for (r = 0; r < rows; r++)
        gram[i][j] += x[r][i] * x[r][j];
    }
#pragma endscop
}

int main(void) {
  int rows = 900, n = 1100;
  ARRAY(double, x, rows * n);
  ARRAY(double, gram, n * n);
  MEASURE(gram_lower(rows, n, gram, x), double, gram, n * n);
}
