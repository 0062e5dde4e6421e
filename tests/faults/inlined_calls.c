// A function that LLVM finds too large is inlined where that makes a SCoP, and nowhere else.
// flags: -mllvm=-inline-instr-cost=1000
// flags: -Rpass=polly-jscop|inline
// never: inlined into 'product
// never: inlined into 'add_rows
// trace: product.0: optimized
// remark: the call of `forbidden` may have side effects
// remark: the call of `untidy` may have side effects
// ir: call void @untidy
// not-ir: call void @add_row
#include "fault.h"

void add_row(int n, double *to, double factor, const double *from) {
  for (int j = 0; j < n; j++)
    to[j] += factor * from[j];
}

void add_rows(int n, double *to, const double *factors, const double *from) {
  for (int k = 0; k < n; k++)
    add_row(n, to, factors[k], from + k * n);
}

KERNEL void forbidden(double *cell) { *cell += 1; }

void untidy(int n, volatile double *cell) {
  while (n-- > 0)
    *cell += n;
}

KERNEL void product(int n, double *c, const double *a) {
  for (int i = 0; i < n; i++)
    add_rows(n, c + i * n, a + i * n, a);
}

KERNEL void others(int n, double *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      forbidden(c + i * n + j);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      untidy(j, c + i * n + j);
}

double a[400], c[400];

int main(void) {
  volatile int n = 20;
  fill(a, 400);
  product(n, c, a), others(n, c);
  print(c, sizeof c);
}
