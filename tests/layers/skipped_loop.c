// The branch is assumed not to skip its loop, and a probe tests the data for that.
void kernel(long n, double *a, double *b, double *c) {
  for (long i = 0; i < n; i++)
    for (long k = 0; k < n; k++)
      if (a[i * n + k] != 0)
        for (long j = 0; j < n; j++)
          c[i * n + j] += b[k * n + j];
}

// dump: branches
// dump: guards
