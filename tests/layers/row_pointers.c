// The tables are read last, once all else is known.
void kernel(long n, double **a, double **b) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      a[i][j] = b[j][i];
}

// dump: memory
// dump: guards
