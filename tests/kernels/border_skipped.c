// A window that leaves out what is beyond the border. LLVM tests each range with one comparison.
#include "kernel.h"

void kernel(int m, int n, int radius, float *out, const float *in, const float *weights) {
  for (int y = 0; y < m; y++)
    for (int x = 0; x < n; x++) {
      float sum = 0;
      for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
          if (y + dy >= 0 && y + dy < m && x + dx >= 0 && x + dx < n)
            sum += in[(y + dy) * n + x + dx] * weights[(dy + radius) * (2 * radius + 1) + dx + radius];
      out[y * n + x] = sum;
    }
}

TEST(m, n, radius) {
  ONLY_IF(radius < 10);
  OUT(float, out, m * n);
  IN(float, in, m * n);
  IN(float, weights, (2 * radius + 1) * (2 * radius + 1));
  UNUSED_ENDS;
  RUN(m, n, radius, out, in, weights);
}
