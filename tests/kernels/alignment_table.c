// The longest common subsequence: which cells are read depends on the letters.
#include "kernel.h"

void kernel(int m, int n, int *table, const int *a, const int *b) {
  for (int i = 1; i <= m; i++)
    for (int j = 1; j <= n; j++) {
      int *cell = &table[i * (n + 1) + j];
      if (a[i - 1] / 25 == b[j - 1] / 25)
        *cell = cell[-n - 2] + 1;
      else
        *cell = cell[-n - 1] > cell[-1] ? cell[-n - 1] : cell[-1];
    }
}

TEST(m, n) {
  OUT(int, table, (m + 1) * (n + 1));
  IN(int, a, m);
  IN(int, b, n);
  UNUSED_ENDS;
  RUN(m, n, table, a, b);
}
