// The start of a loop is narrowed to short, which changes it for large values.
// trace: kernel.0: optimized
#include "fault.h"

KERNEL void kernel(int start, int n, double *a) {
  for (int i = 0; i < n; i++)
    for (int j = (short)(start + i); j < n; j++)
      a[j] += i + 1;
}

double a[70000];

int main(void) {
  int starts[] = {0, 3, 32760, 65536, 65530};
  for (volatile int i = 0; i < 5; i++) {
    kernel(starts[i], 20, a + 33000);
    print(a, sizeof a);
  }
}
