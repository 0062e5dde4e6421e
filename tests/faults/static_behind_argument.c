// The new code reaches a static both by its name and through an argument.
// flags: -O2
// trace: optimized
#include "fault.h"

enum { N = 64 };
static int counts[4][256];
unsigned char data[N * N];
int zeros[N];

KERNEL void kernel(long plane, long n, const unsigned char *restrict data, int *restrict zeros) {
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < n; j++)
      counts[plane][data[i * n + j]]++;
    zeros[i] = counts[plane][0];
  }
}

int main(void) {
  volatile long plane = 1, n = N;
  for (volatile int i = 0; i < N * N; i++)
    data[i] = i % 5;
  kernel(plane, n, data, zeros);
  print(zeros, sizeof zeros);
}
