// Each step has its own `b`, which the inner loop writes again and again. A tile of that loop must not
// stand outside the private copy.
// flags: -march=x86-64
// options: --l1-bytes=2048
// options: --l2-bytes=16384
// trace: steps.0: optimized
#include "fault.h"

KERNEL void steps(long m, long p, float *b, const float *c, float *a) {
  for (int step = 0; step < p; step++)
    for (int i = 1; i < 32; i++)
      for (int k = 0; k < m; k++) {
        float value = c[k];
        if (a[k] > 0)
          a[k] = value;
        b[i + 1] = value;
      }
}

int main(void) {
  static float a[100], b[40], c[100];
  for (volatile int i = 0; i < 100; i++)
    a[i] = i % 3, c[i] = i;
  volatile long m = 70, p = 3;
  steps(m, p, b, c, a);
  print(a, sizeof a), print(b, sizeof b);
}
