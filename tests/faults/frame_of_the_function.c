// These ask about the function that they stand in, so they cannot move into another.
#include "fault.h"

enum { N = 30 };
void *frames[N * N], *callers[N * N];

KERNEL int kernel(long n) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      if (!frames[i * n + j])
        frames[i * n + j] = __builtin_frame_address(0), callers[i * n + j] = __builtin_return_address(0);
  void *volatile frame = __builtin_frame_address(0), *volatile caller = __builtin_return_address(0);
  return (frames[N] == frame) + (callers[N] == caller);
}

int main(void) {
  volatile long n = N;
  printf("%d\n", kernel(n));
}
