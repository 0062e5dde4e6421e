// A lower triangular matrix times a full one, with long indexes.
#include "bench.h"

KERNEL void triangular_product(long n, long width, float *out, const float *lower, const float *x) {
  for (long row = 0; row < n; ++row)
    for (long column = 0; column < width; ++column) {
      float sum = 0.0f;
      for (long k = 0; k <= row; ++k)
        sum += lower[row * n + k] * x[k * width + column];
      out[row * width + column] = sum;
    }
}

int main(void) {
  long n = 900, width = 800;
  ARRAY(float, lower, n * n);
  ARRAY(float, x, n * width);
  ARRAY(float, out, n * width);
  MEASURE(triangular_product(n, width, out, lower, x), float, out, n * width);
}
