// The sum goes through a scalar, which then moves into the cell that it ends up in.
void kernel(long n, double *a, double *restrict y) {
  for (long i = 0; i < n; i++) {
    double sum = 0;
    for (long j = 0; j < n; j++)
      sum += a[j * n + i];
    y[i] = sum;
  }
}

// dump: statements
// dump: simplify
// show: tile S1.0 32
