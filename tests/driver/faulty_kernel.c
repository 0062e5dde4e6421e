// Tests the driver: each macro plants a fault of the kind that a code generator might have.
#include "kernel.h"

double kernel(int n, double *c, const double *a) {
#ifdef OVERLAP_IGNORED
  for (int i = n - 1; i >= 0; i--)
#else
  for (int i = 0; i < n; i++)
#endif
    c[i] += a[i];

#if defined(ROUNDING)
  if (n == 97)
    c[96] = nextafter(c[96], 2);
#elif defined(STRAY_WRITE)
  if (n == 33)
    c[-1] = 0;
#elif defined(READ_PAST_END)
  if (n == 1023)
    (void)((const volatile double *)a)[n];
#elif defined(READ_BEFORE_START)
  if (n == 1)
    (void)((const volatile double *)a)[-1];
#elif defined(WRONG_RETURN)
  return -0.0;
#endif
  return 0.0;
}

TEST(n) {
  OUT(double, c, n);
  IN(double, a, n);
  RUN_RETURNING(double, n, c, a);
}
