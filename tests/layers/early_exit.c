// A loop that data can leave for another place is refused.
void kernel(long n, double *restrict a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      if (++a[i * n + j] > 9)
        return;
}

// dump: control
//| kernel: loops at b2
//|     b2 -> b4; header
//|       b4 -> b3; header; assumed not to meet an error
//|       b3 -> b5, b4
//|     b5 -> b7, b2
//|   refused: a test for an error depends on data that the loop reads; if that is constant, copy it first
// dump: branches
//| kernel: loops at b2
//|   refused: a test for an error depends on data that the loop reads; if that is constant, copy it first
