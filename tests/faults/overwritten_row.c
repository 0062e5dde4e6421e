// Each outer iteration overwrites a row, and the lanes run along that row.
// trace: kernel.0: optimized
#include "fault.h"

KERNEL void kernel(int m, int n, double *row) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      row[j + 3] = i + 0.5;
}

double row[40];

int main(void) {
  volatile int m = 5, n = 33;
  kernel(m, n, row);
  print(row, sizeof row);
}
