// An array of structs whose fields have different types, one of them an array.
#include "kernel.h"

struct body {
  float mass;
  int hits;
  double place[3];
};

void kernel(int m, int n, struct body *bodies, const double *pull) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      bodies[i].place[0] += pull[j];
      bodies[i].place[2] -= pull[j] * bodies[i].hits;
      bodies[i].mass = j;
      bodies[i].hits ^= j;
    }
}

TEST(m, n) {
  OUT(double, bodies, 4 * m);
  IN(double, pull, n);
  RUN(m, n, bodies, pull);
}
