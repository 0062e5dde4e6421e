// An imperfect nest over variable-length arrays: each row is scaled, then updated.
#include "kernel.h"

void kernel(int m, int n, int p, double decay, double c[m][n], double a[m][p], double b[p][n]) {
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++)
      c[i][j] *= decay;
    for (int k = 0; k < p; k++) {
      double factor = (1 - decay) * a[i][k];
      for (int j = 0; j < n; j++)
        c[i][j] += factor * b[k][j];
    }
  }
}

TEST(m, n, p) {
  OUT(double, c, m * n);
  IN(double, a, m * p);
  IN(double, b, p * n);
  RUN(m, n, p, 0.3, c, a, b);
}
