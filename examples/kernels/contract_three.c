// A contraction of three operands, the step of a tensor decomposition: m = sum of t b c.
#include "bench.h"

KERNEL void contract_three(int n, int rank, double m[n][rank], double t[n][n][n], double b[n][rank],
                           double c[n][rank]) {
  int i, r, j, k;
#pragma scop
  for (i = 0; i < n; i++)
    for (r = 0; r < rank; r++)
      for (j = 0; j < n; j++)
        for (k = 0; k < n; k++)
          m[i][r] += t[i][j][k] * b[j][r] * c[k][r];
#pragma endscop
}

int main(void) {
  int n = 150, rank = 60;
  ARRAY(double, t, n * n * n);
  ARRAY(double, b, n * rank);
  ARRAY(double, c, n * rank);
  ARRAY(double, m, n * rank);
  MEASURE(contract_three(n, rank, m, t, b, c), double, m, n * rank);
}
