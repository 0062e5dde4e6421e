// LLVM makes one load, or one store, of the two sides of each of these branches.
#include "kernel.h"

void kernel(int m, int n, double *positive, double *negative, double *flux, const double *u,
            const double *v) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double speed = v[j * m + i];
      flux[i * n + j] = speed * (speed > 0 ? u[i * n + j] : u[(i + 1) * n + j]);
      if (speed > 0.25)
        positive[j] += speed;
      else
        negative[j] += speed;
    }
}

TEST(m, n) {
  OUT(double, positive, n);
  OUT(double, negative, n);
  OUT(double, flux, m * n);
  IN(double, u, (m + 1) * n);
  IN(double, v, m * n);
  RUN(m, n, positive, negative, flux, u, v);
}
