// The inner loop counts from zero, wherever the source starts it.
void kernel(long n, double *restrict a) {
  for (long i = 0; i < n; i++)
    for (long j = i; j < n; j++)
      a[i * n + j] *= 2;
}

// dump: values
// dump: domains
// dump: memory
