// The inner loop counts from zero, wherever the source starts it.
void kernel(long n, double *restrict a) {
  for (long i = 0; i < n; i++)
    for (long j = i; j < n; j++)
      a[i * n + j] *= 2;
}

// dump: values
//| kernel: loops at b2
//|   %i.018 = c0
//|   %mul = c0 * n
//|   %0 = %a + 8 * c0 * n
//|   %j.016 = c0 + c1
//|   %arrayidx = %a + 8 * c0 + 8 * c0 * n + 8 * c1
//|   %inc = c0 + c1 + 1
//|   %exitcond.not = (c0 + c1 == n - 1 ? 1 : 0)
//|   %inc7 = c0 + 1
//|   %exitcond19.not = (c0 == n - 1 ? 1 : 0)
// dump: domains
//| kernel: loops at b2
//|   b2: c0 >= 0 && n >= c0 + 1
//|   b6: c0 >= 0 && c1 >= 0 && n >= c0 + c1 + 1
//|   b5: c0 >= 0 && n >= c0 + 1
//|   assume n >= 1
// dump: memory
//| kernel: loops at b2
//|   double MemRef_a[][n]: from %a, origin 0, strides n, 1
//|   %1 reads MemRef_a[c0][c0 + c1]
//|   store writes MemRef_a[c0][c0 + c1]
