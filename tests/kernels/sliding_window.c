// A dot product that slides along a signal, so neighbouring outputs share inputs.
#include "kernel.h"

void kernel(int n, int taps, float *y, const float *x, const float *h) {
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int k = 0; k < taps; k++)
      sum += h[k] * x[i + k];
    y[i] = sum;
  }
}

TEST(n, taps) {
  OUT(float, y, n);
  IN(float, x, n && taps ? n + taps - 1 : 0);
  IN(float, h, taps);
  RUN(n, taps, y, x, h);
}
