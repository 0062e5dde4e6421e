// A cell that is only written when it improves. LLVM keeps a copy of it in a register.
#include "kernel.h"

void kernel(int m, int n, int p, int *restrict c, const int *a, const int *b) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      c[i * n + j] = 90;
      for (int k = 0; k < p; k++)
        if (a[i * p + k] + b[k * n + j] < c[i * n + j] + c[0] % 2)
          c[i * n + j] = a[i * p + k] + b[k * n + j];
    }
}

TEST(m, n, p) {
  OUT(int, c, m * n);
  IN(int, a, m * p);
  IN(int, b, p * n);
  RESTRICT;
  RUN(m, n, p, c, a, b);
}
