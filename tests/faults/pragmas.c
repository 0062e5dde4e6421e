// remark: pragmas.c:19:1: remark: the loop is left alone: a pragma disables vectorization
// remark: pragmas.c:20:1: remark: the loop is left alone: a pragma disables unrolling
// remark: pragmas.c:21:1: remark: the loop is left alone: a pragma disables distribution
// remark: pragmas.c:22:1: remark: the loop is left alone: a pragma disables vectorization
// remark: pragmas.c:23:1: remark: the loop is left alone: a pragma asks for interleaving
// never: scalar.0
// never: rolled.0
// never: together.0
// never: one_lane.0
#include "fault.h"

#define NEST(name, pragma)                                                                         \
  KERNEL void name(int n, double *a) {                                                             \
    for (int i = 0; i < n; i++)                                                                    \
      _Pragma(pragma) for (int j = 0; j < n; j++)                                                  \
        a[i * n + j] += j;                                                                         \
  }

NEST(scalar, "clang loop vectorize(disable)")
NEST(rolled, "nounroll")
NEST(together, "clang loop distribute(disable)")
NEST(one_lane, "clang loop vectorize_width(1)")
NEST(interleaved, "clang loop interleave_count(2)")

double a[400];

int main(void) {
  volatile int n = 20;
  scalar(n, a), rolled(n, a), together(n, a), one_lane(n, a), interleaved(n, a);
  print(a, sizeof a);
}
