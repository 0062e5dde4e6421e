// Floyd-Warshall's loops with an operation that changes the pivot's own row and column, so that it
// matters whether each is read before or after its update.
#include "kernel.h"

void kernel(int n, unsigned d[n][n]) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        d[i][j] = 3 * d[i][j] + (d[i][k] ^ d[k][j]);
}

TEST(n) {
  ONLY_IF(n <= 301);
  OUT(int, d, n * n);
  RUN(n, d);
}
