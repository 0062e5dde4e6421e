// A bounds check that does fail must do so in the same iteration, with the same work done.
// trace: kernel.0: optimized
// trace: may lead to an error
#include <stdlib.h>

#include "fault.h"

double a[400], c[400];

__attribute__((noinline, noreturn)) void fail(int i, int j) {
  printf("%d %d\n", i, j);
  print(c, sizeof c);
  exit(0);
}

KERNEL void kernel(int n, int length) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      if (i * n + j >= length)
        fail(i, j);
      c[i * n + j] += a[i];
    }
}

int main(void) {
  volatile int n = 20;
  fill(a, 400);
  kernel(n, n * n);
  kernel(n, n * n - 1);
}
