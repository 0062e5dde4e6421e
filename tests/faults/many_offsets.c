// Many unrelated offsets into one array, whose every order is a case of its own.
// seconds: 1
// remark: use over 5 variables
#include "fault.h"

#define AT(k) a[i + offset##k]

KERNEL void kernel(int n, double *a, long offset0, long offset1, long offset2, long offset3,
                   long offset4, long offset5, long offset6, long offset7, long offset8) {
  for (int i = 0; i < n; i++)
    AT(0) = AT(1) + AT(2) + AT(3) + AT(4) + AT(5) + AT(6) + AT(7) + AT(8);
}

double a[64];

int main(void) {
  volatile int n = 20;
  fill(a, 64);
  kernel(n, a, 9, 1, 2, 3, 4, 5, 6, 7, 8);
  print(a, sizeof a);
}
