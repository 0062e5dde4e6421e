// A load that the original skips when a loop is empty must not be made ahead of that test.
// trace: kernel.0: optimized
// trace: a loop is empty
// flags: -O2
#include "fault.h"

struct matrix {
  int stride;
  double *data;
};

KERNEL void kernel(int m, int n, struct matrix **c, double *sums) {
  for (int i = 0; i < m; i++) {
    sums[i] += 1;
    for (int j = 0; j < n; j++)
      (*c)->data[i * (*c)->stride + j] += j;
  }
}

double a[400], sums[20];

int main(void) {
  struct matrix matrix = {20, a}, *some = &matrix, *volatile none = NULL;
  volatile int empty = 0, full = 17;
  kernel(full, full, &some, sums);
  kernel(full, empty, (struct matrix **)none, sums);
  print(a, sizeof a);
  print(sums, sizeof sums);
}
