// Floyd-Warshall with a store under a condition: a cell that gets no shorter is not written.
#include "kernel.h"

void kernel(int n, int *d) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        if (d[i * n + k] + d[k * n + j] < d[i * n + j])
          d[i * n + j] = d[i * n + k] + d[k * n + j];
}

TEST(n) {
  ONLY_IF(n <= 301);
  OUT(int, d, n * n);
  RUN(n, d);
}
