// Rows of ints, whose stores could change the sizes for all that the compiler knows.
#include "kernel.h"
#include "rows.h"

struct matrix {
  int rows, columns, **cells;
};

void kernel(struct matrix *sum, const struct matrix *part) {
  for (int i = 0; i < sum->rows; i++)
    for (int j = 0; j < sum->columns; j++)
      sum->cells[i][j] += part->cells[j][i];
}

TEST(m, n) {
  OUT(int, sum, m * n);
  IN(int, part, n * m);
  RUN(&(struct matrix){m, n, ROWS(int, sum, m, n, SHUFFLED)},
      &(struct matrix){n, m, ROWS(int, part, n, m, ASCENDING)});
}
