// One head of attention: a product, a softmax along each row, and a second product.
#include "bench.h"

#include <math.h>

KERNEL void attention(int n, int depth, float *out, float *score, const float *query,
                      const float *key, const float *value) {
  for (int i = 0; i < n; i++) {
    float highest = -INFINITY;
    for (int j = 0; j < n; j++) {
      float dot = 0;
      for (int d = 0; d < depth; d++)
        dot += query[i * depth + d] * key[j * depth + d];
      score[j] = dot * 0.125f;
      if (score[j] > highest)
        highest = score[j];
    }
    float total = 0;
    for (int j = 0; j < n; j++) {
      score[j] = expf(score[j] - highest);
      total += score[j];
    }
    for (int d = 0; d < depth; d++) {
      float sum = 0;
      for (int j = 0; j < n; j++)
        sum += score[j] * value[j * depth + d];
      out[i * depth + d] = sum / total;
    }
  }
}

int main(void) {
  int n = 1500, depth = 64;
  ARRAY(float, query, n * depth);
  ARRAY(float, key, n * depth);
  ARRAY(float, value, n * depth);
  ARRAY(float, score, n);
  ARRAY(float, out, n * depth);
  MEASURE(attention(n, depth, out, score, query, key, value), float, out, n * depth);
}
