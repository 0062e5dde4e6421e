// A lower triangular system with many right-hand sides.
#include "kernel.h"

void kernel(int n, int sides, float x[n][sides], float l[n][n]) {
  for (int i = 0; i < n; i++)
    for (int s = 0; s < sides; s++) {
      for (int k = 0; k < i; k++)
        x[i][s] -= l[i][k] * x[k][s];
      x[i][s] /= n + l[i][i] + 1;
    }
}

TEST(n, sides) {
  OUT(float, x, n * sides);
  IN(float, l, n * n);
  RUN(n, sides, x, l);
}
