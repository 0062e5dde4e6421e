// Three tables of row pointers in a round, as in the wave equation.
#include "kernel.h"
#include "rows.h"

void kernel(int steps, int m, int n, float **past, float **now, float **next) {
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        next[i][j] = now[i][j] * 0.5f - past[i][j];
    float **old = past;
    past = now;
    now = next;
    next = old;
  }
}

TEST(steps, m, n) {
  OUT(float, a, m * n);
  OUT(float, b, m * n);
  OUT(float, c, m * n);
  RUN(steps, m, n, ROWS(float, a, m, n, ASCENDING), ROWS(float, b, m, n, SHUFFLED),
      ROWS(float, c, m, n, DESCENDING));
}
