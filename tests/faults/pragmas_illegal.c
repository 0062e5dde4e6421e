// A pragma that would change the result is not followed, and the remark has a counterexample.
// flags: -Wno-pass-failed
// remark: jammed.0 is left alone: a pragma asks for unroll-and-jam, which is not done: illegal
// remark: lanes.0 is left alone: a pragma asks for vectorization, which is not done: illegal
// remark: distributed.0 is left alone: a pragma asks for distribution, which is not done: illegal
#include "fault.h"

#define NEST(name, pragma)                                                                         \
  KERNEL void name(int n, double *a) {                                                             \
    _Pragma(pragma) for (int i = 1; i < n; i++)                                                    \
      for (int j = 0; j < n - 1; j++)                                                              \
        a[i * n + j] += a[(i - 1) * n + j + 1];                                                    \
  }

NEST(jammed, "unroll_and_jam(4)")
NEST(lanes, "clang loop vectorize(enable)")

KERNEL void distributed(int n, double *a, double *b) {
#pragma clang loop distribute(enable)
  for (int i = 2; i < n; i++) {
    a[i] += b[i - 2];
    b[i] += a[i - 2];
  }
}

double a[400], b[400];

int main(void) {
  volatile int n = 20;
  fill(a, 400), fill(b, 400);
  jammed(n, a), lanes(n, a), distributed(n, a, b);
  print(a, sizeof a), print(b, sizeof b);
}
