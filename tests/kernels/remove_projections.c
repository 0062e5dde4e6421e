// Each row loses a multiple of each earlier one, as in Gram-Schmidt.
#include "kernel.h"

void kernel(int m, int n, double v[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < i; j++) {
      double dot = 0;
      for (int k = 0; k < n; k++)
        dot += v[i][k] * v[j][k];
      for (int k = 0; k < n; k++)
        v[i][k] -= dot / n * v[j][k];
    }
}

TEST(m, n) {
  ONLY_IF(m <= 389);
  OUT(double, v, m * n);
  RUN(m, n, v);
}
