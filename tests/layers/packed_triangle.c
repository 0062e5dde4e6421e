// A running pointer over a triangle gives rows that start at a square of the counter.
void kernel(long n, double *restrict a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j <= i; j++)
      *a++ *= 2;
}

// dump: idioms
// dump: memory
