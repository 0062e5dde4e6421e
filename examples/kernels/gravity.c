// The pull of all bodies on each, with a square root and a division for every pair.
#include "bench.h"

#include <math.h>

KERNEL void gravity(int n, float *ax, float *ay, float *az, const float *x, const float *y,
                    const float *z, const float *mass) {
  for (int i = 0; i < n; i++) {
    float sx = 0, sy = 0, sz = 0;
    for (int j = 0; j < n; j++) {
      float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
      float squared = dx * dx + dy * dy + dz * dz + 0.01f;
      float pull = mass[j] / (squared * sqrtf(squared));
      sx += pull * dx;
      sy += pull * dy;
      sz += pull * dz;
    }
    ax[i] = sx;
    ay[i] = sy;
    az[i] = sz;
  }
}

int main(void) {
  int n = 8000;
  ARRAY(float, x, n);
  ARRAY(float, y, n);
  ARRAY(float, z, n);
  ARRAY(float, mass, n);
  ARRAY(float, result, 3 * n);
  float *a = result;
  MEASURE(gravity(n, a, a + n, a + 2 * n, x, y, z, mass), float, a, 3 * n);
}
