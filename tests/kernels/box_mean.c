// A window with no weights, whose radius is known only at run time.
#include "kernel.h"

void kernel(int height, int width, int radius, float *out, const float *in) {
  for (int y = radius; y < height - radius; y++)
    for (int x = radius; x < width - radius; x++) {
      float sum = 0;
      for (int down = -radius; down <= radius; down++)
        for (int across = -radius; across <= radius; across++)
          sum += in[(y + down) * width + x + across];
      out[y * width + x] = sum / (2 * radius + 1);
    }
}

TEST(rows, columns, reach) {
  int radius = reach % 4, height = rows + 2 * radius, width = columns + 2 * radius;
  UNUSED_ENDS;
  OUT(float, out, height * width);
  IN(float, in, height * width);
  RUN(height, width, radius, out, in);
}
