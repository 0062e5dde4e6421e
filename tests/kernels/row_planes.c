// Three levels of pointers, and a transposition that puts the lanes in different rows.
#include "kernel.h"
#include "rows.h"

void kernel(int m, int n, int p, double ***out, double **in) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        out[i][j][k] += in[k][j] * i;
}

TEST(m, n, p) {
  OUT(double, out, m * n * p);
  IN(double, in, p * n);
  ONLY_IF(m * n * p < 1000000);
  PREPARE;
  double **rows = ROWS(double, out, m * n, p, SHUFFLED);
  CALL(m, n, p, ROWS(double *, rows, m, n, DESCENDING), ROWS(double, in, p, n, SHUFFLED));
}
