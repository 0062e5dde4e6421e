// errno is no ordinary memory: the calls write it.
// remark: the loop may use errno
#include "fault.h"
#include <errno.h>
#include <math.h>

KERNEL void kernel(int n, double *restrict a, long *restrict errors) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      errno = 0;
      a[i * n + j] = fabs(sqrt(i - j));
      errors[i * n + j] = errno;
    }
}

double a[400];
long errors[400];

int main(void) {
  volatile int n = 20;
  kernel(n, a, errors);
  print(errors, sizeof errors);
}
