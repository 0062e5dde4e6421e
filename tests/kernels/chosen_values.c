// Branches on data that only choose between values.
#include "kernel.h"

void kernel(int m, int n, float *c, const float *x, const float *y) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      float difference = x[i] - y[j], value = c[i * n + j];
      if (difference > 0.5f)
        value += difference * difference / (difference + 1) * 3;
      else if (difference < 0)
        value = (value - difference / 3) / (value * value + 7);
      c[i * n + j] = value;
    }
}

TEST(m, n) {
  OUT(float, c, m * n);
  IN(float, x, m);
  IN(float, y, n);
  RUN(m, n, c, x, y);
}
