// The row comes from a division that only some iterations make. LLVM's loop vectorizer must not get it.
// flags: -march=native
// trace: wrapped.0: optimized
#include "fault.h"

KERNEL double wrapped(int n, int m, double *restrict a, const double *restrict b) {
  double x = 1;
  for (long i = 1; i < (n - 1) / 2; i++)
    for (long j = 0; j < m; j++) {
      x -= b[i];
      if (b[(i + 1) * (m + 2) + j] > 0)
        a[(i + 1) % n * m + j] -= i;
    }
  return x;
}

int main(void) {
  static double a[4096], b[4096];
  for (volatile int i = 0; i < 4096; i++)
    b[i] = i % 3 - 1;
  volatile int n = 35, m = 70;
  printf("%g\n", wrapped(n, m, a, b));
  print(a, sizeof a);
}
