// For the programs of tests/faults, which print digests of what they compute.
#include <stdio.h>

#define KERNEL __attribute__((noinline))

static inline void fill(double *data, int length) {
  for (volatile int i = 0; i < length; i++)
    data[i] = 1.0 / (i % 97 + 3);
}

static inline void print(const void *data, size_t bytes) {
  unsigned long digest = 0;
  for (volatile size_t i = 0; i < bytes; i++)
    digest = digest * 1000003 + ((const unsigned char *)data)[i];
  printf("%lx\n", digest);
}
