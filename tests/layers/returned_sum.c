// A sum that no cell receives keeps its scalar.
double kernel(long n, double *a) {
  double sum = 0;
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      sum += a[j * n + i];
  return sum;
}

// dump: simplify
//| kernel: loops at b2
//|   S0 writes MemRef_add5 where 1
//|     t0 = double 0.000000e+00
//|   S1 writes MemRef_add5 where c0 >= 0 && n >= c0 + 1 && c1 >= 0 && n >= c1 + 1
//|     t0 = MemRef_add5
//|     t1 = MemRef_a[c1][c0]
//|     t2 = fadd t0 t1
