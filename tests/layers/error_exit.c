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
//| kernel: loops at b2
//|     b2 -> b4; header; assumed not to meet an error
//|     b4 -> b3
//|       b3 -> b5, b3; header
//|     b5 -> b6, b2
// dump: domains
//| kernel: loops at b2
//|   b2: c0 >= 0 && n >= c0 + 1
//|   b4: c0 >= 0 && n >= c0 + 1
//|   b3: c0 >= 0 && n >= c0 + 1 && c1 >= 0 && n >= c1 + 1
//|   b5: c0 >= 0 && n >= c0 + 1
//|   assume n >= 1
//|   assume (m >= n || m <= -1) && m >= 0
