// A load that comes after a loop which never ends must not be made ahead of it.
// flags: -O2
// flags: -fno-finite-loops
#include <signal.h>
#include <unistd.h>

#include "fault.h"

KERNEL void kernel(unsigned long n, double *restrict c, const int *size) {
  for (unsigned long i = 0; i != n; i += 2)
    c[i % 8] += 1;
  for (int i = 0; i < 100; i++) {
    c[i] *= 2;
    for (int j = 0; j <= size[0] - 1; j++)
      c[j] += i;
  }
}

static void stop(int signal) { _exit(0); }

double c[100];

int main(void) {
  volatile unsigned long odd = 7;
  const int *volatile none = NULL;
  signal(SIGALRM, stop);
  ualarm(50000, 0);
  kernel(odd, c, none);
}
