// Two four-dimensional tensors contracted over two indexes, as in coupled-cluster codes.
#include "bench.h"

KERNEL void contract_pair(int n, int m, double out[n][n][n][n], double s[n][m][n][m],
                          double t[n][m][m][n]) {
  int a, b, c, d, e, f;
#pragma scop
  for (a = 0; a < n; a++)
    for (b = 0; b < n; b++)
      for (c = 0; c < n; c++)
        for (d = 0; d < n; d++)
          for (e = 0; e < m; e++)
            for (f = 0; f < m; f++)
              out[a][b][c][d] += s[a][e][b][f] * t[c][f][e][d];
#pragma endscop
}

int main(void) {
  int n = 32, m = 24;
  ARRAY(double, s, n * m * n * m);
  ARRAY(double, t, n * m * m * n);
  ARRAY(double, out, n * n * n * n);
  MEASURE(contract_pair(n, m, out, s, t), double, out, n * n * n * n);
}
