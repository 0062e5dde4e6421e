// Bottom-tested loops that end on `!=`, with 16-bit bounds that have their top bit set or wrap.
// trace: kernel.0: optimized
#include "fault.h"

KERNEL void kernel(int rows, unsigned short first, unsigned short end, double *a) {
  for (int row = 0; row < rows; row++) {
    unsigned short i = first;
    do
      a[i] += row + 1;
    while (++i != end);
  }
}

double a[65536];

int main(void) {
  unsigned short ranges[][2] = {{0, 9}, {5, 0x8003}, {0x7ffe, 0x8002}, {0xfff0, 4}, {7, 7}, {1, 0}};
  for (volatile int i = 0; i < 6; i++) {
    kernel(3, ranges[i][0], ranges[i][1], a);
    print(a, sizeof a);
  }
}
