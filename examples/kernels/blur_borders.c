// A blur with a window sized at run time, which skips the pixels beyond the border.
#include "bench.h"

KERNEL void blur(int height, int width, int radius, float *out, const float *in,
                 const float *weights) {
  int side = 2 * radius + 1;
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      float sum = 0;
      for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
          int row = y + dy, column = x + dx;
          if (row >= 0 && row < height && column >= 0 && column < width)
            sum += in[row * width + column] * weights[(dy + radius) * side + dx + radius];
        }
      out[y * width + x] = sum;
    }
}

int main(void) {
  int height = 1080, width = 1920, radius = 4;
  ARRAY(float, in, height * width);
  ARRAY(float, weights, (2 * radius + 1) * (2 * radius + 1));
  ARRAY(float, out, height * width);
  MEASURE(blur(height, width, radius, out, in, weights), float, out, height * width);
}
