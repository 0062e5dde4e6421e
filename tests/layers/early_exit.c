// A loop that data can leave for another place is refused.
void kernel(long n, double *restrict a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      if (++a[i * n + j] > 9)
        return;
}

// dump: control
// dump: branches
