// A function that touches no memory may still tell which thread calls it.
// options: --parallel
#include "fault.h"
#include <pthread.h>

enum { N = 700 };
double a[N * N];
pthread_t who[N * N];

KERNEL static pthread_t wrapped(long salt) { return pthread_self() + salt; }

#define NEST(name, value)                                                                          \
  KERNEL void name(long n) {                                                                       \
    for (long i = 0; i < n; i++)                                                                   \
      for (long j = 0; j < n; j++)                                                                 \
        if (a[i * n + j] > 0)                                                                      \
          who[i * n + j] = value;                                                                  \
  }
NEST(directly, pthread_self())
NEST(indirectly, wrapped(j) - j)

static void count_strangers(void) {
  int strangers = 0;
  for (volatile int i = 0; i < N * N; i++)
    strangers += who[i] != pthread_self();
  printf("%d\n", strangers);
}

int main(void) {
  volatile long n = N;
  fill(a, N * N);
  for (int round = 0; round < 5; round++)
    directly(n), count_strangers(), indirectly(n), count_strangers();
}
