// The first iteration may leave before it reads the size, so that is not read early.
_Noreturn void abort(void);

void kernel(long *size, long *flags, long n, long *a) {
  for (long i = 0; i < n; i++) {
    if (flags[i])
      abort();
    for (long j = 0; j < *size; j++)
      a[i * n + j] += 1;
  }
}

// dump: early
//| kernel: loops at b4
//|   refused: whether the loop is left here depends on data that it reads; test that outside
