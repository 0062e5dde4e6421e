// The loops that a script makes of a nest that walks down the columns.
void kernel(long n, double *restrict a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      a[j * n + i] += 1;
}

// show: interchange S0.0 S0.1
//| for (long c0 = 0; c0 < n; c0++) {  // S0.0, can be parallel
//|   for (long c1 = 0; c1 < n; c1++) {  // S0.1, can be parallel
//|     S0(c1, c0);  // MemRef_a[c0][c1] <- MemRef_a[c0][c1]
//|   }
//| }
// show: tile S0.0 16 16
//| for (long c0 = 0; c0 <= floord(n - 1, 16); c0++) {  // S0.0, can be parallel
//|   for (long c1 = 0; c1 <= floord(n - 1, 16); c1++) {  // S0.1, can be parallel
//|     for (long c2 = 16 * c0; c2 <= min(n - 1, 16 * c0 + 15); c2++) {  // S0.2, can be parallel
//|       for (long c3 = 16 * c1; c3 <= min(n - 1, 16 * c1 + 15); c3++) {  // S0.3, can be parallel
//|         S0(c2, c3);  // MemRef_a[c3][c2] <- MemRef_a[c3][c2]
//|       }
//|     }
//|   }
//| }
