// A fully connected layer: a product with a bias before it and a ReLU after it.
#include "bench.h"

KERNEL void dense_relu(size_t samples, size_t inputs, size_t outputs, float *restrict y,
                       const float *restrict x, const float *restrict weights,
                       const float *restrict bias) {
  for (size_t s = 0; s < samples; s++)
    for (size_t o = 0; o < outputs; o++) {
      float sum = bias[o];
      for (size_t i = 0; i < inputs; i++)
        sum += x[s * inputs + i] * weights[o * inputs + i];
      y[s * outputs + o] = sum > 0 ? sum : 0;
    }
}

int main(void) {
  size_t samples = 768, inputs = 784, outputs = 1024;
  ARRAY(float, x, samples * inputs);
  ARRAY(float, weights, outputs * inputs);
  ARRAY(float, bias, outputs);
  ARRAY(float, y, samples * outputs);
  MEASURE(dense_relu(samples, inputs, outputs, y, x, weights, bias), float, y, samples * outputs);
}
