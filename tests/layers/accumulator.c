// The sum goes through a scalar, which then moves into the cell that it ends up in.
void kernel(long n, double *a, double *restrict y) {
  for (long i = 0; i < n; i++) {
    double sum = 0;
    for (long j = 0; j < n; j++)
      sum += a[j * n + i];
    y[i] = sum;
  }
}

// dump: statements
//| kernel: loops at b2
//|   S0 writes MemRef_sum where c0 >= 0 && n >= c0 + 1
//|     t0 = double 0.000000e+00
//|   S1 writes MemRef_sum where c0 >= 0 && n >= c0 + 1 && c1 >= 0 && n >= c1 + 1
//|     t0 = MemRef_sum
//|     t1 = MemRef_a[c1][c0]
//|     t2 = fadd t0 t1
//|   S2 writes MemRef_y[c0] where c0 >= 0 && n >= c0 + 1
//|     t0 = MemRef_sum
// dump: simplify
//| kernel: loops at b2
//|   S0 writes MemRef_y[c0] where c0 >= 0 && n >= c0 + 1
//|     t0 = double 0.000000e+00
//|   S1 writes MemRef_y[c0] where c0 >= 0 && n >= c0 + 1 && c1 >= 0 && n >= c1 + 1
//|     t0 = MemRef_y[c0]
//|     t1 = MemRef_a[c1][c0]
//|     t2 = fadd t0 t1
// show: tile S1.0 32
//| for (long c0 = 0; c0 <= floord(n - 1, 32); c0++) {  // S0.0, can be parallel
//|   for (long c1 = 32 * c0; c1 <= min(n - 1, 32 * c0 + 31); c1++) {  // S0.1, can be parallel
//|     S0(c1);  // MemRef_y[c1] <-
//|     r0 = MemRef_y[c1];
//|     for (long c2 = 0; c2 < n; c2++) {  // S1.2, sequential (distance 1 on y)
//|       S1(c1, c2);  // r0 <- r0, MemRef_a[c2][c1]
//|     }
//|     MemRef_y[c1] = r0;
//|   }
//| }
