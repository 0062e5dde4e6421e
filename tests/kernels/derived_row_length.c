// The output's rows are as long as a difference of two sizes.
#include "kernel.h"

void kernel(int rows, int width, int taps, float *out, const float *in, const float *weights) {
  for (int y = 0; y < rows; y++)
    for (int x = 0; x < width - taps + 1; x++) {
      float sum = 0;
      for (int t = 0; t < taps; t++)
        sum += in[y * width + x + t] * weights[t];
      out[y * (width - taps + 1) + x] = sum;
    }
}

TEST(rows, outputs, taps) {
  int width = outputs + taps - 1;
  ONLY_IF(width >= 0);
  OUT(float, out, rows * outputs);
  IN(float, in, rows * width);
  IN(float, weights, taps);
  RUN(rows, width, taps, out, in, weights);
}
