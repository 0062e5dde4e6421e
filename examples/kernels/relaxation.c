// Poisson's equation by successive over-relaxation: Gauss-Seidel sweeps, in place.
#include "bench.h"

KERNEL void relax(int sweeps, int n, double omega, double *u, const double *source) {
  for (int sweep = 0; sweep < sweeps; sweep++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) {
        double around =
            u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1];
        u[i * n + j] += omega * (0.25 * (around - source[i * n + j]) - u[i * n + j]);
      }
}

int main(void) {
  int sweeps = 40, n = 1000;
  ARRAY(double, source, n * n);
  ARRAY(double, u, n * n);
  MEASURE(relax(sweeps, n, 1.5, u, source), double, u, n * n);
}
