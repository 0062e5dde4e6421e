// A store of an `int` may change the sizes, so a check must confirm what was read early.
struct matrix { int rows, columns, *cells; };

void kernel(struct matrix *m) {
  for (int i = 0; i < m->rows; i++)
    for (int j = 0; j < m->columns; j++)
      m->cells[i * m->columns + j] += 1;
}

// dump: early
//| kernel: loops at b3
//|   %cmp217 = icmp %1, i32 0
//|   expect %cmp217 to be true
//|   %5 = load %cells
//|   early read %5: the original reaches it; nothing writes it
//|   early read %10: %1 has read it; a check shows that nothing writes it
//|   early read %.pre: %0 has read it; a check shows that nothing writes it
// dump: guards
//| kernel: loops at b3
//|   Preliminaries: early read %5: the original reaches it; nothing writes it
//|   Preliminaries: early read %10: %1 has read it; a check shows that nothing writes it
//|   Preliminaries: early read %.pre: %0 has read it; a check shows that nothing writes it
//|   Conditions: fails if a subscript of `m.cells` leaves its row; keep each subscript below its length (needs p >= 0)
//|   Conditions: fails if an address in `m.cells` would wrap around
//|   Conditions: fails if `m.cells` and a size or pointer that the loop loads overlap
//|   Conditions: fails if `m.cells` and a size or pointer that the loop loads overlap
