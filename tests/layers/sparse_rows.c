// The inner loop follows its data, and becomes one statement.
void kernel(long n, long *start, double *a, double *restrict y) {
  for (long i = 0; i < n; i++)
    for (long k = start[i]; k < start[i + 1]; k++)
      y[i] += a[k];
}

// dump: branches
//| kernel: loops at b6
//|     b6 -> b7, b3; header
//|     b7 -> b8
//|     b8 -> b2, b8; in a loop that follows its data
//|     b2 -> b3
//|     b3 -> b4, b6
// dump: statements
//| kernel: loops at b6
//|   S0 writes MemRef_add8 where c0 >= 0 && n >= c0 + 1
//|     t0 = MemRef_start[c0]
//|     t1 = MemRef_start[c0 + 1]
//|     t2 = icmp t0 t1
//|     t3 = if t2: MemRef_y[c0] or none
//|     t4 = i64 1
//|     t5 = %a
//|     t6 = if t2: loop from t3 t0
//|     t7 = variable 0
//|     t8 = variable 1
//|     t9 = getelementptr t5 t8
//|     t10 = load t9
//|     t11 = fadd t10 t7
//|     t12 = add t8 t4
//|     t13 = icmp t12 t1
//|     t14 = i1 false
//|     t15 = i1 true
//|     t16 = select t13 t14 t15
//|     t17 = repeat t16 t11 t12 t11 t13
//|     t18 = result 0
//|     t19 = result 1
//|     t20 = write to MemRef_add8: t18
//|   S1 writes MemRef_y[c0] or none where c0 >= 0 && n >= c0 + 1
//|     t0 = MemRef_start[c0]
//|     t1 = MemRef_start[c0 + 1]
//|     t2 = icmp t0 t1
//|     t3 = MemRef_add8
//|     t4 = if t2: write to MemRef_y[c0] or none: t3
