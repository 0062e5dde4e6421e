// One region's results are sizes and data of the next, inside a loop that is no SCoP.
// trace: kernel.0: optimized
// trace: kernel.1: optimized
#include "fault.h"

KERNEL double kernel(int n, double *a, double *b) {
  double sum = 0;
  while (printf("%a\n", sum) && sum < 900) {
    int count = 0;
    for (int i = 0; i < n; i++)
      for (int j = 0; j < i; j += 2) {
        sum += a[i * n + j];
        count += a[j] > 0.1;
      }
    for (int i = 0; i < count % 16; i++)
      for (int j = 0; j < n; j++)
        b[i * n + j] += sum;
    sum *= 3;
  }
  return sum;
}

double a[441], b[441];

int main(void) {
  volatile int n = 21;
  fill(a, 441);
  printf("%a\n", kernel(n, a, b));
  print(b, sizeof b);
}
