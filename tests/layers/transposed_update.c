// The loops that a script makes of a nest that walks down the columns.
void kernel(long n, double *restrict a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      a[j * n + i] += 1;
}

// show: interchange S0.0 S0.1
// show: tile S0.0 16 16
