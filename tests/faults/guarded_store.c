// What a branch on data skips must not be touched, not even to store what is there. Half of each
// output row is read-only, and half of each input row is not mapped at all.
// remark: lanes
// trace: kernel.0: optimized
// flags: -march=native
#include <sys/mman.h>

#include "fault.h"

enum { ROWS = 9, PAGE = 4096 / sizeof(double), COLUMNS = 2 * PAGE };

KERNEL void kernel(int m, int n, double *c, const double *a, const double *wanted) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++)
      if (wanted[j] > i * 1e-9)
        c[i * COLUMNS + j] += a[i * COLUMNS + j];
}

static double *rows(int second_half) {
  double *all = mmap(0, ROWS * COLUMNS * sizeof *all, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  fill(all, ROWS * COLUMNS);
  for (volatile int i = 0; i < ROWS; i++)
    mprotect(all + i * COLUMNS + PAGE, PAGE * sizeof *all, second_half);
  return all;
}

double wanted[COLUMNS];

int main(void) {
  double *c = rows(PROT_READ), *a = rows(PROT_NONE);
  volatile int m = ROWS, n = COLUMNS - 3;
  fill(wanted, PAGE - 3);
  kernel(m, n, c + 3, a + 3, wanted);
  print(c, ROWS * COLUMNS * sizeof *c);
}
