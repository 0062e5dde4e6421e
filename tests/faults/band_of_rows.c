// Each row is used from a column that is a product of sizes. The check must hold for ordinary values.
// trace: banded.0: optimized
#include "fault.h"

KERNEL void banded(long m, long n, long band, long pitch, double *big, const double *small) {
  for (long r = 0; r < m; r++)
    for (long c = 0; c < n; c++)
      big[c * pitch + (band - 1) * m + r] += small[c * m + r];
}

int main(void) {
  static double big[60 * 50], small[20 * 50];
  fill(small, 20 * 50);
  volatile long m = 20, n = 50, band = 3, pitch = 60;
  banded(m, n, band, pitch, big, small);
  print(big, sizeof big);
}
