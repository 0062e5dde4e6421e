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
//| kernel: loops at b2
//|   %a.addr.021.us: %a, %b in turn, by c0
//|   %b.addr.019.us: %b, %a in turn, by c0
// dump: memory
//| kernel: loops at b2
//|   double MemRef_a[][]: from %a, %b, origin 0, strides 1
//|   %0 reads MemRef_a[c0 - 2 * floord(c0, 2)][c1]
//|   store writes MemRef_a[c0 - 2 * floord(c0 + 1, 2) + 1][c1]
