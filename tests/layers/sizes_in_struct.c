// A store of an `int` may change the sizes, so a check must confirm what was read early.
struct matrix { int rows, columns, *cells; };

void kernel(struct matrix *m) {
  for (int i = 0; i < m->rows; i++)
    for (int j = 0; j < m->columns; j++)
      m->cells[i * m->columns + j] += 1;
}

// dump: early
// dump: guards
