// Flat indexes with three dimensions.
#include "kernel.h"

void kernel(int batches, int m, int n, int p, float *c, const float *a, const float *b) {
  for (int batch = 0; batch < batches; batch++)
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) {
        float sum = 0;
        for (int k = 0; k < p; k++)
          sum += a[(batch * m + i) * p + k] * b[(batch * p + k) * n + j];
        c[(batch * m + i) * n + j] = sum;
      }
}

TEST(batches, m, n, p) {
  OUT(float, c, batches * m * n);
  IN(float, a, batches * m * p);
  IN(float, b, batches * p * n);
  RUN(batches, m, n, p, c, a, b);
}
