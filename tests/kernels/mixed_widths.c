// The same bytes as floats, as integers, and two at a time.
#include "kernel.h"
#include <stdint.h>

typedef uint32_t __attribute__((may_alias)) word;
typedef uint64_t __attribute__((may_alias, aligned(4))) two_words;

void kernel(int m, int n, float *pairs, const float *steps) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      pairs[2 * j] += steps[i];
      ((word *)pairs)[2 * j + 1] ^= 0x80000001;
      two_words both = ((two_words *)pairs)[j];
      ((two_words *)pairs)[j] = (both >> 32 | both << 32) ^ (i & 3);
    }
}

TEST(m, n) {
  OUT(float, pairs, 2 * n);
  IN(float, steps, m);
  RUN(m, n, pairs, steps);
}
