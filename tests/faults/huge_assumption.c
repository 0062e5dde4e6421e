// Constants above 2^63, in an assumption and in a counter's start.
// remark: kernel.0
#include "fault.h"

KERNEL void kernel(int n, unsigned long seed, unsigned long *a) {
  __builtin_assume(seed < 0xfffffffffffffff0);
  for (int i = 0; i < n; i++) {
    unsigned long tag = seed + i < 0x9000000000000000 ? seed + i : 0x9000000000000000;
    for (int j = 0; j < n; j++) {
      __builtin_assume(tag != 0xffffffffffffffff);
      a[i * n + j] = tag++;
    }
  }
}

unsigned long a[400];

int main(void) {
  unsigned long seeds[] = {5, 0x7ffffffffffffff8, 0x8ffffffffffffff8, 0xf000000000000000};
  for (volatile int i = 0, n = 20; i < 4; i++) {
    kernel(n, seeds[i], a);
    print(a, sizeof a);
  }
}
