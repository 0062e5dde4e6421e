// A product of 32-bit integers, square, with a power-of-two size that collides in the cache.
#include "bench.h"

KERNEL void matmul_int(int n, int32_t c[restrict n][n], int32_t a[restrict n][n],
                       int32_t b[restrict n][n]) {
  int i, j, k;
#pragma scop
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++)
      for (k = 0; k < n; k++)
        c[i][j] += a[i][k] * b[k][j];
#pragma endscop
}

int main(void) {
  int n = 512;
  ARRAY(int32_t, a, n * n);
  ARRAY(int32_t, b, n * n);
  ARRAY(int32_t, c, n * n);
  MEASURE(matmul_int(n, c, a, b), int32_t, c, n * n);
}
