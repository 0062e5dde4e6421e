// Heat in a plate, with flat indexes and two pointers that are swapped after each step.
#include "bench.h"

KERNEL void heat_plate(int steps, int height, int width, float *current, float *next) {
  for (int t = 0; t < steps; t++) {
    for (int y = 1; y < height - 1; y++)
      for (int x = 1; x < width - 1; x++) {
        int at = y * width + x;
        next[at] = 0.2f * (current[at] + current[at - 1] + current[at + 1] + current[at - width] +
                           current[at + width]);
      }
    float *previous = current;
    current = next;
    next = previous;
  }
}

int main(void) {
  int steps = 80, height = 3000, width = 3000;
  ARRAY(float, grids, 2 * height * width);
  float *first = grids, *second = first + height * width;
  MEASURE(heat_plate(steps, height, width, first, second), float, grids, 2 * height * width);
}
