// A histogram for each row. The type of the subscript bounds the cells that it may touch.
#include "kernel.h"

void kernel(int m, int n, int *counts, const int *image) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      counts[i * 16 + (image[i * n + j] & 15)]++;
}

TEST(m, n) {
  OUT(int, counts, m * 16);
  IN(int, image, m * n);
  RUN(m, n, counts, image);
}
