// The nearest of some rows to each of some others: a sum that feeds an arg-min.
#include "kernel.h"

void kernel(int m, int n, int length, int *nearest, double a[m][length], double b[n][length]) {
  for (int i = 0; i < m; i++) {
    double least = 1e30;
    int best = -1;
    for (int j = 0; j < n; j++) {
      double distance = 0;
      for (int k = 0; k < length; k++)
        distance += (a[i][k] - b[j][k]) * (a[i][k] - b[j][k]);
      if (distance < least)
        least = distance, best = j;
    }
    nearest[i] = best;
  }
}

TEST(m, n, length) {
  OUT(int, nearest, m);
  IN(double, a, m * length);
  IN(double, b, n * length);
  RUN(m, n, length, nearest, a, b);
}
