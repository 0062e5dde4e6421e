// A row covers the size, so the original ends before it would read past the table's last entry.
// trace: original: a row of `m.cells` overlaps
#include "fault.h"
#include "rows.h"

struct matrix {
  int rows, columns, **cells;
};

KERNEL void kernel(struct matrix *m, int n) {
  for (int i = 0; i < m->rows; i++)
    for (int j = 0; j < n; j++)
      m->cells[i][j] /= 1000;
}

int main(void) {
  volatile int n = 1;
  int first = 5000;
  struct matrix m = {1000, 1, new_table(2)};
  m.cells[0] = &first;
  m.cells[1] = &m.rows;
  kernel(&m, n);
  printf("%d %d\n", first, m.rows);
}
