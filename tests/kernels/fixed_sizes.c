// Sizes known at compile time, none a multiple of a vector.
#include "kernel.h"

enum { M = 29, N = 77, P = 43 };

void kernel(float c[M][N], float a[M][P], float b[P][N]) {
  for (int i = 0; i < M; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < P; k++)
        c[i][j] += a[i][k] * b[k][j];
}

TEST() {
  OUT(float, c, M * N);
  IN(float, a, M * P);
  IN(float, b, P * N);
  RUN(c, a, b);
}
