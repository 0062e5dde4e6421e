// The size is read early. The division is not done early: for an empty row it would raise a flag.
struct matrix { int columns; };

void kernel(long n, struct matrix *m, int *out) {
  for (long i = 0; i < n; i++)
    for (int j = 0; j < m->columns; j++)
      out[j * n + i] += 1000.0 / m->columns;
}

// dump: early
//| kernel: loops at b3
//|   %7 = sext %0
//|   early read %6: %0 has read it; a check shows that nothing writes it
