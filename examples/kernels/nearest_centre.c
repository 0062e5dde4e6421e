// The assignment step of k-means: distances, and the index of the least.
#include "bench.h"

#include <float.h>

KERNEL void assign(int points, int centres, int dimensions, int32_t *label, const float *point,
                   const float *centre) {
  for (int p = 0; p < points; p++) {
    float least = FLT_MAX;
    int nearest = 0;
    for (int c = 0; c < centres; c++) {
      float distance = 0;
      for (int d = 0; d < dimensions; d++) {
        float difference = point[p * dimensions + d] - centre[c * dimensions + d];
        distance += difference * difference;
      }
      if (distance < least) {
        least = distance;
        nearest = c;
      }
    }
    label[p] = nearest;
  }
}

int main(void) {
  int points = 30000, centres = 200, dimensions = 60;
  ARRAY(float, point, points * dimensions);
  ARRAY(float, centre, centres * dimensions);
  ARRAY(int32_t, label, points);
  MEASURE(assign(points, centres, dimensions, label, point, centre), int32_t, label, points);
}
