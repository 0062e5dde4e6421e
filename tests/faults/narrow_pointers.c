// With 32-bit pointers: scratch memory, a loop that ends at a pointer, and arrays that overlap.
// remark: packed
// trace: kernel.0: optimized
// trace: overlap
// flags: -m32
// flags: -msse2
#include "fault.h"

enum { N = 300 };

KERNEL void kernel(int n, double *c, const double *a, const double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      const double *column = b + j * n;
      for (const double *row = a + i * n; row != a + (i + 1) * n; row++)
        c[i * n + j] += *row * *column++;
    }
}

double a[N * N], b[N * N], c[N * N];

int main(void) {
  volatile int n = N - 7;
  fill(a, N * N);
  fill(b, N * N);
  kernel(n, c, a, b);
  print(c, sizeof c);
  kernel(n / 10, c, a, c + 5);
  print(c, sizeof c);
}
