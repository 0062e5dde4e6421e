// Loops that follow their data, one within the other, and that load what they have stored.
#include "kernel.h"

void kernel(int m, int n, int *restrict steps, int *restrict last, const int *starts) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int value = starts[i * n + j]; value != 1; value = 3 * value + 1) {
        while (value % 2 == 0) {
          value /= 2;
          steps[i * n + j] ^= value;
        }
        if (value == 1)
          break;
        if (steps[i * n + j] > 20)
          last[j] += 1000 / value;
      }
}

TEST(m, n) {
  OUT(int, steps, m * n);
  OUT(int, last, n);
  IN(int, starts, m * n);
  RESTRICT;
  RUN(m, n, steps, last, starts);
}
