// C = A B^T over variable-length arrays: every cell is a dot product of two rows.
#include "bench.h"

KERNEL void matmul_nt(int m, int n, int p, float c[m][n], float a[m][p], float b[n][p]) {
  int i, j, k;
#pragma scop
  for (i = 0; i < m; i++)
    for (j = 0; j < n; j++) {
      c[i][j] = 0;
      for (k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[j][k];
    }
#pragma endscop
}

int main(void) {
  int m = 900, n = 850, p = 950;
  ARRAY(float, a, m * p);
  ARRAY(float, b, n * p);
  ARRAY(float, c, m * n);
  MEASURE(matmul_nt(m, n, p, c, a, b), float, c, m * n);
}
