// A second-order recursive filter on each of many channels, with its state in scalars.
#include "bench.h"

KERNEL void biquad_bank(int channels, int samples, float *out, const float *in) {
  for (int channel = 0; channel < channels; channel++) {
    const float *x = in + channel * samples;
    float *y = out + channel * samples;
    float x1 = 0, x2 = 0, y1 = 0, y2 = 0;
    for (int s = 0; s < samples; s++) {
      float x0 = x[s];
      float y0 = 0.2f * x0 + 0.4f * x1 + 0.2f * x2 + 0.37f * y1 - 0.19f * y2;
      y[s] = y0;
      x2 = x1, x1 = x0;
      y2 = y1, y1 = y0;
    }
  }
}

int main(void) {
  int channels = 500, samples = 48000;
  ARRAY(float, in, channels * samples);
  ARRAY(float, out, channels * samples);
  MEASURE(biquad_bank(channels, samples, out, in), float, out, channels * samples);
}
