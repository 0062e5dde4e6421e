// No flag says that the unsigned subscript does not wrap, so that becomes a need.
void kernel(unsigned n, unsigned k, double *a) {
  for (unsigned i = 0; i < n; i++)
    a[i + k] += 1;
}

// dump: values --force
// dump: domains --force
