// The inner loop follows its data, and becomes one statement.
void kernel(long n, long *start, double *a, double *restrict y) {
  for (long i = 0; i < n; i++)
    for (long k = start[i]; k < start[i + 1]; k++)
      y[i] += a[k];
}

// dump: branches
// dump: statements
