// Rows of growing length with no gaps between them, read across as well as along.
#include "kernel.h"
#include "rows.h"

void kernel(int n, float **lower, float *sums) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      lower[i][j] *= 3;
      sums[j] += lower[i][j];
    }
}

TEST(n) {
  OUT(float, lower, n * (n + 1) / 2);
  OUT(float, sums, n);
  PREPARE;
  float **rows = new_table(n);
  for (int i = 0; i < n; i++)
    rows[i] = (float *)lower + i * (i + 1) / 2;
  CALL(n, rows, sums);
}
