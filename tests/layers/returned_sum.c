// A sum that no cell receives keeps its scalar.
double kernel(long n, double *a) {
  double sum = 0;
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      sum += a[j * n + i];
  return sum;
}

// dump: simplify
