// Nothing to gain: a sparse matrix in compressed rows times a vector, through indirect accesses.
#include "bench.h"

KERNEL void sparse_product(int rows, float *y, const int *first, const int *column,
                           const float *value, const float *x) {
  for (int row = 0; row < rows; row++) {
    float sum = 0;
    for (int entry = first[row]; entry < first[row + 1]; entry++)
      sum += value[entry] * x[column[entry]];
    y[row] = sum;
  }
}

int main(void) {
  int rows = 1000000, longest_row = 31, columns = 65536;
  int *first = allocate(sizeof(int) * (rows + 1));
  first[0] = 0;
  for (int row = 0; row < rows; row++)
    first[row + 1] = first[row] + (next_random() & longest_row);
  int *column = allocate(sizeof(int) * first[rows]);
  for (int entry = 0; entry < first[rows]; entry++)
    column[entry] = next_random() + columns / 2;
  ARRAY(float, value, first[rows]);
  ARRAY(float, x, columns);
  ARRAY(float, y, rows);
  MEASURE(sparse_product(rows, y, first, column, value, x), float, y, rows);
}
