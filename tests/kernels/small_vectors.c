// Loads and stores of two lanes, as LLVM forms them for pairs that are passed by value.
#include "kernel.h"

typedef float pair __attribute__((vector_size(8), aligned(4)));

void kernel(int m, int n, pair *out, const pair *in) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      pair z = in[i * n + j];
      z[1] = z[0] - z[1];
      out[j * m + i] = z;
    }
}

TEST(m, n) {
  OUT(float, out, 2 * m * n);
  IN(float, in, 2 * m * n);
  RUN(m, n, out, in);
}
