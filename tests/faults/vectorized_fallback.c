// The original loops stay open to LLVM's vectorizer.
// flags: -Rpass=loop-vectorize
// trace: kernel.0
// remark: vectorized_fallback.c:10:5: remark: vectorized loop
// trace: overlap
#include "fault.h"

KERNEL void kernel(int n, double *c, const double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      c[i * n + j] += a[j];
}

double a[900];

int main(void) {
  volatile int n = 29;
  fill(a, 900);
  kernel(n, a + 1, a);
  print(a, sizeof a);
}
