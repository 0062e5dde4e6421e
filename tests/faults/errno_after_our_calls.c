// Our own malloc fails, and so does the trace's write. Neither may show in errno.
// ir: @malloc
#include "fault.h"
#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { N = 150 };
double a[N * N], b[N * N], c[N * N];
void *volatile taken;

KERNEL void kernel(long n, double *c, double *a, double *b) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      for (long k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

int main(void) {
  volatile long n = N;
  fill(a, N * N), fill(b, N * N);
  close(STDERR_FILENO);
  setrlimit(RLIMIT_DATA, &(struct rlimit){4096, RLIM_INFINITY});
  while ((taken = malloc(256)))
    ;
  *(volatile int *)&errno = 0;
  kernel(n, c, a, b);
  printf("%d\n", *(volatile int *)&errno);
  print(c, sizeof c);
}
