// Waves on a membrane, as a class whose two fields update each other in turn.
#include "bench.h"

#include <vector>

struct Membrane {
  int side;
  std::vector<float> height, speed;

  explicit Membrane(int side) : side(side), height(side * side), speed(side * side) {}
  int at(int y, int x) const { return y * side + x; }
  void advance(int steps, float dt);
};

KERNEL void Membrane::advance(int steps, float dt) {
  for (int step = 0; step < steps; step++) {
    for (int y = 1; y + 1 < side; y++)
      for (int x = 1; x + 1 < side; x++)
        speed[at(y, x)] += dt * (height[at(y - 1, x)] + height[at(y + 1, x)] +
                                 height[at(y, x - 1)] + height[at(y, x + 1)] -
                                 4 * height[at(y, x)]);
    for (int y = 1; y + 1 < side; y++)
      for (int x = 1; x + 1 < side; x++)
        height[at(y, x)] += dt * speed[at(y, x)];
  }
}

int main() {
  Membrane membrane(2500);
  size_t cells = membrane.height.size();
  MEASURE_AFTER(membrane.speed.assign(cells, 0), membrane.advance(80, 0.1f), float,
                membrane.height.data(), cells);
}
