// A first row that is named by a constant, and a row pointer that LLVM keeps for the next iteration.
#include "kernel.h"
#include "rows.h"

void kernel(int m, int n, int **best, const int *gain) {
  for (int j = 0; j < n; j++)
    best[0][j] = gain[j];
  for (int i = 1; i <= m; i++)
    for (int j = 0; j < n; j++)
      best[i][j] += best[i - 1][j] + gain[j];
}

TEST(m, n) {
  OUT(int, best, (m + 1) * n);
  IN(int, gain, n);
  RUN(m, n, ROWS(int, best, m + 1, n, SHUFFLED), gain);
}
