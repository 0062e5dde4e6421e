// remark: not_to_be_touched.c:18:1: remark: the loop is left alone: the function is not optimized
// remark: not_to_be_touched.c:19:1: remark: the loop is left alone: the function is optimized for size
// remark: not_to_be_touched.c:20:1: remark: the loop is left alone: an access is volatile or atomic
// remark: not_to_be_touched.c:21:1: remark: the loop is left alone: an access is volatile or atomic
// remark: not_to_be_touched.c:23:1: remark: the loop is left alone: the function has strict floating
// not-ir: jscop.loop
#include "fault.h"

double a[400];

#define NEST(name, attribute, qualifier)                                                           \
  __attribute__((attribute, noinline)) void name(int n, qualifier double *a) {                               \
    for (int i = 0; i < n; i++)                                                                    \
      for (int j = 0; j < n; j++)                                                                  \
        a[j * n + i] = a[j * n + i] * 0.3 + j;                                                     \
  }

NEST(unoptimized, optnone, )
NEST(small, minsize, )
NEST(device, noinline, volatile)
NEST(shared, noinline, _Atomic)
#pragma STDC FENV_ACCESS ON
NEST(strict, noinline, )
#pragma STDC FENV_ACCESS OFF

int main(void) {
  volatile int n = 20;
  unoptimized(n, a), small(n, a), device(n, a), shared(n, (_Atomic double *)a), strict(n, a);
  print(a, sizeof a);
}
