// For each point, the index of the least of its distances.
#include "kernel.h"

void kernel(int m, int n, int p, int *nearest, const float *points, const float *centres) {
  for (int i = 0; i < m; i++) {
    float least = INFINITY;
    int best = -1;
    for (int c = 0; c < n; c++) {
      float distance = 0;
      for (int d = 0; d < p; d++)
        distance += (points[i * p + d] - centres[c * p + d]) * (points[i * p + d] - centres[c * p + d]);
      if (distance < least)
        least = distance, best = c;
    }
    nearest[i] = best;
  }
}

TEST(m, n, p) {
  OUT(int, nearest, m);
  IN(float, points, m * p);
  IN(float, centres, n * p);
  RUN(m, n, p, nearest, points, centres);
}
