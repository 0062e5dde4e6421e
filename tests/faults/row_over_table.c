// A row of bytes covers an entry of its own table, which the original then reads.
// trace: original: a row of `rows` overlaps
#include "fault.h"

KERNEL void kernel(int m, int n, unsigned char **rows) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      rows[i][j] += 16;
}

_Alignas(256) unsigned char bytes[64];

int main(void) {
  volatile int m = 2, n = 1;
  unsigned char *rows[2] = {(unsigned char *)&rows[1], bytes};
  kernel(m, n, rows);
  print(bytes, sizeof bytes);
}
