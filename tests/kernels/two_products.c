// The second product reads what the first one wrote.
#include "kernel.h"

void kernel(int m, int n, int p, double out[m][p], double hidden[m][n], double x[m][p],
            double w[p][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      hidden[i][j] = 0;
      for (int k = 0; k < p; k++)
        hidden[i][j] += x[i][k] * w[k][j];
    }
  for (int i = 0; i < m; i++)
    for (int k = 0; k < p; k++)
      for (int j = 0; j < n; j++)
        out[i][k] += hidden[i][j] * w[k][j];
}

TEST(m, n, p) {
  OUT(double, out, m * p);
  OUT(double, hidden, m * n);
  IN(double, x, m * p);
  IN(double, w, p * n);
  RUN(m, n, p, out, hidden, x, w);
}
