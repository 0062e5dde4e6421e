// The test for an empty row comes before the division, which would raise a flag for such a row.
struct matrix { int columns; };

void kernel(long n, struct matrix *m, int *out) {
  for (long i = 0; i < n; i++)
    for (int j = 0; j < m->columns; j++)
      out[j * n + i] += 1000.0 / m->columns;
}

// dump: early
