// The tables are read last, once all else is known.
void kernel(long n, double **a, double **b) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      a[i][j] = b[j][i];
}

// dump: memory
//| kernel: loops at b2
//|   ptr MemRef_a[]: from %a, origin 0, strides 1
//|   ptr MemRef_b[]: from %b, origin 0, strides 1
//|   double MemRef_b_1[][]: from %b, table 8 * c0, origin 0, strides 1
//|   double MemRef_a_1[][]: from %a, table 8 * c0, origin 0, strides 1
//|   %0 reads MemRef_a[c0]
//|   %1 reads MemRef_b[c1]
//|   %2 reads MemRef_b_1[c1][c0]
//|   store writes MemRef_a_1[c0][c1]
// dump: guards
//| kernel: loops at b2
//|   Conditions: fails if a loop is empty or very short (needs n >= 1)
//|   Conditions: fails if an address in `b` would wrap around
//|   RowCheck: early read %1: the model says that it is made; nothing writes it
//|   RowCheck: early read %0: the model says that it is made; nothing writes it
//|   RowCheck: fails if a row of `a` overlaps another of `b` or `a`
