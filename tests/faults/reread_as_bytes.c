// Two loads of one cell are alike in the IR, but only the second may see a store of a float.
#include "fault.h"
#include <stdlib.h>
#include <string.h>

enum { N = 40 };

KERNEL void kernel(long n, int *cell, long *restrict out, float *a, float *b) {
  for (long i = 0; i < n; i++)
    out[i] += a[i];
  long first = *cell;
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      a[i * n + j] = b[j * n + i] + out[j] + first;
  int bits;
  memcpy(&bits, cell, sizeof bits);
  for (long i = 0; i < n; i++)
    out[i] += bits;
}

int main(void) {
  volatile long n = N;
  static float b[N * N];
  static long out[N];
  float *a = calloc(N * N, sizeof *a);
  int *cell = (int *)(a + N);
  *cell = 7;
  kernel(n, cell, out, a, b);
  printf("%ld\n", out[0]);
}
