// A factorization whose first step LLVM peels, so that its counter meets a constant in a phi.
#include "kernel.h"

void kernel(int n, double *lower, double *upper, const double *a) {
  for (int i = 0; i < n; i++) {
    for (int k = i; k < n; k++) {
      double sum = 0;
      for (int j = 0; j < i; j++)
        sum += lower[i * n + j] * upper[j * n + k];
      upper[i * n + k] = a[i * n + k] + (i == k ? n : 0) - sum;
    }
    for (int k = i + 1; k < n; k++) {
      double sum = 0;
      for (int j = 0; j < i; j++)
        sum += lower[k * n + j] * upper[j * n + i];
      lower[k * n + i] = (a[k * n + i] - sum) / upper[i * n + i];
    }
  }
}

TEST(n) {
  ONLY_IF(n != 1 && n < 400);
  OUT(double, lower, n * n);
  OUT(double, upper, n * n);
  IN(double, a, n * n);
  UNUSED_ENDS;
  RUN(n, lower, upper, a);
}
