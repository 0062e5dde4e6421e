// Many small float products, stored one after another.
#include "bench.h"

KERNEL void batched_matmul(int batches, int m, int n, int p, float *c, const float *a,
                           const float *b) {
  for (int batch = 0; batch < batches; batch++)
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) {
        float sum = 0;
        for (int k = 0; k < p; k++)
          sum += a[(batch * m + i) * p + k] * b[(batch * p + k) * n + j];
        c[(batch * m + i) * n + j] = sum;
      }
}

int main(void) {
  int batches = 256, m = 120, n = 112, p = 136;
  ARRAY(float, a, batches * m * p);
  ARRAY(float, b, batches * p * n);
  ARRAY(float, c, batches * m * n);
  MEASURE(batched_matmul(batches, m, n, p, c, a, b), float, c, batches * m * n);
}
