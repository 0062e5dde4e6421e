// Diffusion in a cube: a seven-point stencil into a second array, which is then copied back.
#include "bench.h"

KERNEL void diffuse(int steps, int n, double u[n][n][n], double v[n][n][n]) {
  int t, z, y, x;
#pragma scop
  for (t = 0; t < steps; t++) {
    for (z = 1; z < n - 1; z++)
      for (y = 1; y < n - 1; y++)
        for (x = 1; x < n - 1; x++)
          v[z][y][x] = 0.4 * u[z][y][x] + 0.1 * (u[z - 1][y][x] + u[z + 1][y][x] + u[z][y - 1][x] +
                                                 u[z][y + 1][x] + u[z][y][x - 1] + u[z][y][x + 1]);
    for (z = 1; z < n - 1; z++)
      for (y = 1; y < n - 1; y++)
        for (x = 1; x < n - 1; x++)
          u[z][y][x] = v[z][y][x];
  }
#pragma endscop
}

int main(void) {
  int steps = 40, n = 170;
  ARRAY(double, u, n * n * n);
  ARRAY(double, v, n * n * n);
  MEASURE(diffuse(steps, n, u, v), double, u, n * n * n);
}
