// The table may lack the entries that the data does not ask for.
void kernel(long n, double **a, int *wanted) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      if (wanted[j])
        a[j][i] = 0;
}

// dump: memory
//| kernel: loops at b2
//|   refused: which rows of `a` are used depends on data
