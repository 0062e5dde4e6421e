// A finite impulse response filter: a dot product that slides along a signal.
#include "bench.h"

KERNEL void fir(int n, int taps, float *y, const float *x, const float *h) {
  int i, k;
#pragma scop
  for (i = 0; i < n; i++) {
    y[i] = 0;
    for (k = 0; k < taps; k++)
      y[i] += h[k] * x[i + k];
  }
#pragma endscop
}

int main(void) {
  int n = 1000000, taps = 401;
  ARRAY(float, x, n + taps - 1);
  ARRAY(float, h, taps);
  ARRAY(float, y, n);
  MEASURE(fir(n, taps, y, x, h), float, y, n);
}
