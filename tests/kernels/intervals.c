// The best split of each interval, by growing length.
#include "kernel.h"

void kernel(int n, int best[n + 1][n + 1]) {
  for (int length = 1; length <= n; length++)
    for (int i = 0; i + length <= n; i++) {
      int j = i + length;
      for (int k = i; k < j; k++) {
        int both = best[i][k] + best[k + 1][j];
        best[i][j] = both > best[i][j] ? both : best[i][j];
      }
    }
}

TEST(n) {
  ONLY_IF(n <= 385);
  OUT(int, best, (n + 1) * (n + 1));
  RUN(n, best);
}
