// The innermost loop is empty for j == 0, and LLVM then has two spellings of `i * n + j`.
#include "kernel.h"

void kernel(int n, double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++) {
      for (int k = 0; k < j; k++)
        a[i * n + j] -= a[i * n + k] * b[k * n + j];
      a[i * n + j] *= b[j * n + j];
    }
}

TEST(steps) {
  ONLY_IF(steps <= 257);
  UNUSED_ENDS;
  int n = steps + 2;
  OUT(double, a, n * n);
  IN(double, b, n * n);
  RUN(steps ? n : 0, a, b);
}
