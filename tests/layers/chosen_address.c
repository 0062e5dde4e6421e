// LLVM makes one load of the two, and the model has one for each arm again.
void kernel(long n, double *restrict a, double *b, double *c) {
  for (long i = 0; i < n; i++)
    a[i] = a[i] > 0 ? b[i] : c[2 * i];
}

// dump: idioms --force
//| kernel: loops at b4
//|   %cond.in: one arm is %b + 8 * c0
//|   %cond.in: one arm is %c + 16 * c0
// dump: statements --force
//| kernel: loops at b4
//|   S0 writes MemRef_a[c0] where c0 >= 0 && n >= c0 + 1
//|     t0 = MemRef_a[c0]
//|     t1 = double 0.000000e+00
//|     t2 = fcmp t0 t1
//|     t3 = if t2: MemRef_b[c0] or none
//|     t4 = i1 false
//|     t5 = i1 true
//|     t6 = select t2 t4 t5
//|     t7 = if t6: MemRef_c[2 * c0] or none
//|     t8 = select t2 t3 t7
