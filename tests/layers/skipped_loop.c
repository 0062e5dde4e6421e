// The branch is assumed not to skip its loop, and a probe tests the data for that.
void kernel(long n, double *a, double *b, double *c) {
  for (long i = 0; i < n; i++)
    for (long k = 0; k < n; k++)
      if (a[i * n + k] != 0)
        for (long j = 0; j < n; j++)
          c[i * n + j] += b[k * n + j];
}

// dump: branches
//| kernel: loops at b2
//|     b2 -> b3; header
//|       b3 -> b7; header; assumed not to skip its loop
//|       b7 -> b6
//|         b6 -> b4, b6; header
//|       b4 -> b5
//|       b5 -> b8, b3
//|     b8 -> b9, b2
// dump: guards
//| kernel: loops at b2
//|   Conditions: fails if a loop is empty or very short (needs n >= 1)
//|   Conditions: fails if a loop that data may skip is short
//|   Conditions: fails if an address in `a` would wrap around
//|   Conditions: fails if `a` and `c` overlap
//|   Conditions: fails if `b` and `c` overlap
//|   Probes: early read %2: it is made in the original's order; a check shows that nothing writes it
//|   Probes: fails if the test in line 5 skips its loop
