// The most base pairs that a strand of RNA can form (Nussinov), by growing length of the stretch.
#include "bench.h"

#include <string.h>

static inline int32_t larger(int32_t a, int32_t b) { return a > b ? a : b; }

KERNEL void fold(int n, int32_t pairs[n][n], const int32_t *base) {
  for (int length = 2; length < n; length++)
    for (int i = 0; i + length < n; i++) {
      int j = i + length;
      int32_t best = pairs[i + 1][j - 1] + (((base[i] ^ base[j]) & 3) == 3);
      for (int k = i; k < j; k++)
        best = larger(best, pairs[i][k] + pairs[k + 1][j]);
      pairs[i][j] = best;
    }
}

int main(void) {
  int n = 1300;
  ARRAY(int32_t, base, n);
  ARRAY(int32_t, pairs, n * n);
  MEASURE_AFTER(memset(pairs, 0, sizeof(int32_t) * n * n), fold(n, pairs, base), int32_t, pairs,
                n * n);
}
