// A convolution layer: many input and output channels, and a window sized at run time.
#include "bench.h"

KERNEL void conv2d(int filters, int channels, int height, int width, int window,
                   float out[filters][height][width],
                   float in[channels][height + window - 1][width + window - 1],
                   float weights[filters][channels][window][window]) {
  int f, y, x, c, dy, dx;
#pragma scop
  for (f = 0; f < filters; f++)
    for (y = 0; y < height; y++)
      for (x = 0; x < width; x++) {
        out[f][y][x] = 0;
        for (c = 0; c < channels; c++)
          for (dy = 0; dy < window; dy++)
            for (dx = 0; dx < window; dx++)
              out[f][y][x] += in[c][y + dy][x + dx] * weights[f][c][dy][dx];
      }
#pragma endscop
}

int main(void) {
  int filters = 48, channels = 32, height = 96, width = 112, window = 5;
  ARRAY(float, in, channels * (height + window - 1) * (width + window - 1));
  ARRAY(float, weights, filters * channels * window * window);
  ARRAY(float, out, filters * height * width);
  MEASURE(conv2d(filters, channels, height, width, window, out, in, weights), float, out,
          filters * height * width);
}
