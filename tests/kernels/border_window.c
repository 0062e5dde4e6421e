// A clamped window of any radius. LLVM widens its negative counter with zeros.
#include "kernel.h"

#define CLAMP(x, size) ((x) < 0 ? 0 : (x) < (size) - 1 ? (x) : (size) - 1)

void kernel(int m, int n, int radius, float *out, const float *in, const float *weights) {
  for (int y = 0; y < m; y++)
    for (int x = 0; x < n; x++) {
      float sum = 0;
      for (int dy = -radius; dy < radius + 1; dy++)
        for (int dx = -radius; dx < radius + 1; dx++)
          sum += in[CLAMP(y + dy, m) * n + CLAMP(x + dx, n)] * weights[dx + radius];
      out[y * n + x] = sum;
    }
}

TEST(m, n, radius) {
  ONLY_IF(radius < 10);
  OUT(float, out, m * n);
  IN(float, in, m * n);
  IN(float, weights, 2 * radius + 1);
  RUN(m, n, radius, out, in, weights);
}
