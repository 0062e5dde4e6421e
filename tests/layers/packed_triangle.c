// A running pointer over a triangle gives rows that start at a square of the counter.
void kernel(long n, double *restrict a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j <= i; j++)
      *a++ *= 2;
}

// dump: idioms
//| kernel: loops at b2
//|   %a.addr.014: packed row c0 starts at 4 * c0 + 4 * c0 * c0, column 0
//|   %a.addr.111: packed row c0 starts at 4 * c0 + 4 * c0 * c0, column 8 * c1
//|   %incdec.ptr: packed row c0 starts at 4 * c0 + 4 * c0 * c0, column 8 * c1 + 8
// dump: memory
//| kernel: loops at b2
//|   double MemRef_a[][]: from %a, table 4 * c0 + 4 * c0 * c0, origin 0, strides 1
//|   %0 reads MemRef_a[c0][c1]
//|   store writes MemRef_a[c0][c1]
