// Modified Gram-Schmidt on the rows of a matrix: each row loses its part along the earlier ones.
#include "bench.h"

#include <math.h>

KERNEL void orthonormalize(int count, int length, double v[count][length]) {
  for (int i = 0; i < count; i++) {
    for (int j = 0; j < i; j++) {
      double dot = 0;
      for (int k = 0; k < length; k++)
        dot += v[i][k] * v[j][k];
      for (int k = 0; k < length; k++)
        v[i][k] -= dot * v[j][k];
    }
    double squared = 0;
    for (int k = 0; k < length; k++)
      squared += v[i][k] * v[i][k];
    double norm = sqrt(squared);
    for (int k = 0; k < length; k++)
      v[i][k] /= norm;
  }
}

int main(void) {
  int count = 700, length = 900;
  ARRAY(double, v, count * length);
  MEASURE(orthonormalize(count, length, v), double, v, count * length);
}
