// A transpose into a second array, with unsigned sizes.
#include "bench.h"

KERNEL void transpose(unsigned rows, unsigned columns, float *out, const float *in) {
  for (unsigned r = 0; r < rows; r++)
    for (unsigned c = 0; c < columns; c++)
      out[c * rows + r] = in[r * columns + c];
}

int main(void) {
  unsigned rows = 4096, columns = 5000;
  ARRAY(float, in, rows * columns);
  ARRAY(float, out, rows * columns);
  MEASURE(transpose(rows, columns, out, in), float, out, rows * columns);
}
