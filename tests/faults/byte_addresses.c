// Shapes come from the arithmetic of an address, whatever types it steps over.
// trace: kernel.0: optimized
// remark: lanes
#include "fault.h"

#define AT(array, i, j) (*(double *)((char *)(array) + 8 * ((i) * n + (j))))

KERNEL void kernel(long n, void *c, void *a) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      for (long k = 0; k < n; k++)
        AT(c, i, j) += AT(a, i, k) * AT(a, k, j);
}

double a[900], c[900];

int main(void) {
  volatile long n = 30;
  fill(a, 900);
  kernel(n, c, a);
  print(c, sizeof c);
}
