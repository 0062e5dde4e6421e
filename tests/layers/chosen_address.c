// LLVM makes one load of the two, and the model has one for each arm again.
void kernel(long n, double *restrict a, double *b, double *c) {
  for (long i = 0; i < n; i++)
    a[i] = a[i] > 0 ? b[i] : c[2 * i];
}

// dump: idioms --force
// dump: statements --force
