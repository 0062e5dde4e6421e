// An image pipeline of three stages: a blur along rows, one along columns, and an unsharp mask.
#include "bench.h"

KERNEL void sharpen(int h, int w, float out[h][w], float across[h][w], float blurred[h][w],
                    float in[h][w]) {
  int y, x;
#pragma scop
  for (y = 0; y < h; y++)
    for (x = 1; x < w - 1; x++)
      across[y][x] = 0.25f * (in[y][x - 1] + in[y][x + 1]) + 0.5f * in[y][x];
  for (y = 1; y < h - 1; y++)
    for (x = 1; x < w - 1; x++)
      blurred[y][x] = 0.25f * (across[y - 1][x] + across[y + 1][x]) + 0.5f * across[y][x];
  for (y = 1; y < h - 1; y++)
    for (x = 1; x < w - 1; x++)
      out[y][x] = in[y][x] + 1.5f * (in[y][x] - blurred[y][x]);
#pragma endscop
}

int main(void) {
  int h = 4000, w = 6000;
  ARRAY(float, in, h * w);
  ARRAY(float, across, h * w);
  ARRAY(float, blurred, h * w);
  ARRAY(float, out, h * w);
  MEASURE(sharpen(h, w, out, across, blurred, in), float, out, h * w);
}
