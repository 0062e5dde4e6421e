// Global arrays of fixed size, of which a part chosen at run time is used.
#include "kernel.h"

enum { LIMIT = 75 };

double a[LIMIT][LIMIT], b[LIMIT][LIMIT], c[LIMIT][LIMIT];

void kernel(int m, int n) {
  for (int k = 0; k < LIMIT; k++)
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        c[i][j] += a[k][i] * b[k][j];
}

TEST(m, n) {
  ONLY_IF(m <= LIMIT && n <= LIMIT);
  PREPARE;
  FILL(double, a);
  FILL(double, b);
  FILL(double, c);
  RUN(m, n);
  KEEP(a);
  KEEP(b);
  KEEP(c);
}
