// What the program says of its sizes needs no check.
// remark: kernel.0:
// never: n <= 100
// trace: kernel.0: optimized
#include "fault.h"

double a[100][100];

KERNEL void kernel(int n) {
  __builtin_assume(n < 90);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      a[j][i] += i;
}

int main(void) {
  volatile int n = 50;
  kernel(n);
  print(a, sizeof a);
}
