// The runtime of the threads uses errno while the loops run, so no array may be errno.
// options: --parallel
// trace: errno overlap
#include "fault.h"
#include <errno.h>

enum { N = 200 };
double seen[N * N];

KERNEL void kernel(long n, long count, const int *status) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < count; j++)
      seen[i * N + j] = status[j];
}

int main(void) {
  volatile long n = N, one = 1;
  int *volatile status = &errno;
  errno = EINTR;
  kernel(n, one, status);
  print(seen, sizeof seen);
}
