// A fill can only repeat a byte from before the region.
void kernel(long n, char *a) {
  for (long i = 0; i < n; i++)
    __builtin_memset(a + i * n, i, n);
}

// dump: statements --force
//| kernel: loops at b4
//|   refused: the byte of a fill changes within the loop
