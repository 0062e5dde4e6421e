// C += A^T B as a sum of outer products, over global arrays of fixed size.
#include "bench.h"

#define M 1000
#define N 1100
#define P 1300

double a[P][M], b[P][N], c[M][N];

KERNEL void matmul_tn(void) {
  int i, j, k;
#pragma scop
  for (k = 0; k < P; k++)
    for (i = 0; i < M; i++)
      for (j = 0; j < N; j++)
        c[i][j] += a[k][i] * b[k][j];
#pragma endscop
}

int main(void) {
  fill_double((double *)a, P * M);
  fill_double((double *)b, P * N);
  MEASURE(matmul_tn(), double, c, M * N);
}
