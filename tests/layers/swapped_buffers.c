// Two pointers that take turns are one array with one more subscript.
void kernel(long n, double *a, double *b) {
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < n; j++)
      b[j] = a[j] * 2;
    double *old = a;
    a = b;
    b = old;
  }
}

// dump: idioms
// dump: memory
