// Each step updates earlier columns and then scales its own, so the cell that a sum updates is also
// one that later steps read. It must not be taken for an operand to save.
// trace: kernel.0: optimized
#include "fault.h"

KERNEL void kernel(long n, long pitch, double *r) {
  for (long k = 0; k < n; k++) {
    for (long j = 0; j < k; j++)
      for (long i = 0; i <= j; i++)
        r[i * pitch + j] += r[j * pitch + k] * r[i * pitch + k];
    for (long i = 0; i < k; i++)
      r[i * pitch + k] *= r[k * pitch + k];
  }
}

double r[200 * 200];

int main(void) {
  volatile long n = 200;
  fill(r, 200 * 200);
  kernel(n, n, r);
  print(r, sizeof r);
}
