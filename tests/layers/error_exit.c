// The way to `abort` is no part of the region, and becomes an assumption.
_Noreturn void abort(void);

void kernel(long m, long n, double *restrict a) {
  for (long i = 0; i < n; i++) {
    if (i >= m)
      abort();
    for (long j = 0; j < n; j++)
      a[i * n + j] += 1;
  }
}

// dump: control
// dump: domains
