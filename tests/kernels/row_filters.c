// A recursive filter there and back along each row, with its state in scalars, and then a transpose.
#include "kernel.h"

void kernel(int m, int n, float t[n][m], float y[m][n], float x[m][n]) {
  for (int i = 0; i < m; i++) {
    float last = 0, before = 1;
    for (int j = 0; j < n; j++) {
      y[i][j] = x[i][j] + 0.5f * last - 0.25f * before;
      before = last;
      last = y[i][j];
    }
    for (int j = n - 2; j >= 0; j--)
      y[i][j] = (y[i][j] + y[i][j + 1]) / 3;
  }
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      t[j][i] = y[i][j];
}

TEST(m, n) {
  int length = n + 1;
  OUT(float, t, m * length);
  OUT(float, y, m * length);
  IN(float, x, m * length);
  RUN(m, length, t, y, x);
}
