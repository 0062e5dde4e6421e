// A window that is clamped at the top and bottom and wraps around at the sides, then a full
// convolution, whose loop starts and ends at different places near each end.
#include "kernel.h"

void kernel(int m, int n, float out[restrict m][n], float in[restrict m][n], float *restrict full,
            float *restrict taps) {
  for (int y = 0; y < m; y++)
    for (int x = 0; x < n; x++)
      out[y][x] = in[y > 0 ? y - 1 : 0][x] + in[y + 1 < m ? y + 1 : m - 1][x] -
                  in[y][x == 0 ? n - 1 : x - 1] * in[y][x == n - 1 ? 0 : x + 1];
  for (int i = 0; i < m + n - 1; i++) {
    float sum = 0;
    for (int k = i < m ? 0 : i - m + 1; k <= (i < n ? i : n - 1); k++)
      sum += in[0][k] * taps[i - k];
    full[i] = sum;
  }
}

TEST(m, n) {
  OUT(float, out, m * n);
  IN(float, in, m * n);
  OUT(float, full, m + n > 0 ? m + n - 1 : 0);
  IN(float, taps, m);
  RESTRICT;
  ONLY_IF(n != 1);
  RUN(m, n, out, in, full, taps);
}
