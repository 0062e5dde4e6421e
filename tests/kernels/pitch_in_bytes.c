// Rows that are a number of bytes apart, as in image libraries.
#include "kernel.h"

void kernel(int m, int n, char *image, long pitch, const float *gains) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++)
      ((float *)(image + i * pitch))[j] *= gains[j];
}

TEST(m, n) {
  OUT(float, image, m * n);
  IN(float, gains, n);
  RUN(m, n, image, n * sizeof(float), gains);
}
