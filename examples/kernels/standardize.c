// Gives each column of a table the mean 0 and the variance 1, one column after another.
#include "bench.h"

#include <math.h>

KERNEL void standardize(size_t rows, size_t columns, double *table) {
  for (size_t c = 0; c < columns; c++) {
    double mean = 0, variance = 0;
    for (size_t r = 0; r < rows; r++)
      mean += table[r * columns + c];
    mean /= rows;
    for (size_t r = 0; r < rows; r++)
      variance += (table[r * columns + c] - mean) * (table[r * columns + c] - mean);
    double deviation = sqrt(variance / rows);
    for (size_t r = 0; r < rows; r++)
      table[r * columns + c] = (table[r * columns + c] - mean) / deviation;
  }
}

int main(void) {
  size_t rows = 20000, columns = 600;
  ARRAY(double, table, rows * columns);
  MEASURE(standardize(rows, columns, table), double, table, rows * columns);
}
