// A table over intervals, counted down in 32 bits, with tests that LLVM turns into masks.
#include "kernel.h"

static int larger(int a, int b) { return a > b ? a : b; }

void kernel(int n, int table[][200], const int *letters) {
  for (int i = n - 1; i >= 0; i--)
    for (int j = i + 1; j < n; j++) {
      if (j - 1 >= 0)
        table[i][j] = larger(table[i][j], table[i][j - 1]);
      if (j - 1 >= 0 && i + 1 < n)
        table[i][j] = larger(table[i][j], table[i + 1][j - 1] + (i < j - 1 && letters[i] > letters[j]));
      for (int k = i + 1; k < j; k++)
        table[i][j] = larger(table[i][j], table[i][k] - table[k + 1][j]);
    }
}

TEST(n) {
  ONLY_IF(n < 199);
  OUT(int, table, (n + 2) * 200);
  IN(int, letters, n + 2);
  RESTRICT;
  RUN(n + 2, table, letters);
}
