// Nothing to gain: one pass over three arrays, row by row.
#include "bench.h"

KERNEL void triad(int rows, int columns, double scale, double *a, const double *b,
                  const double *c) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++)
      a[i * columns + j] = b[i * columns + j] + scale * c[i * columns + j];
}

int main(void) {
  int rows = 4000, columns = 4000;
  ARRAY(double, a, rows * columns);
  ARRAY(double, b, rows * columns);
  ARRAY(double, c, rows * columns);
  MEASURE(triad(rows, columns, 3, a, b, c), double, a, rows * columns);
}
