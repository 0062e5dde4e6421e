// Squared distances between two sets of points, reached through row pointers.
#include "bench.h"

KERNEL void distances(int queries, int points, int dims, double *out, const double *query,
                      const double *point) {
  for (int q = 0; q < queries; q++) {
    const double *from = query + (size_t)q * dims;
    for (int p = 0; p < points; p++) {
      const double *to = point + (size_t)p * dims;
      double sum = 0;
      for (int d = 0; d < dims; d++) {
        double delta = from[d] - to[d];
        sum += delta * delta;
      }
      out[(size_t)q * points + p] = sum;
    }
  }
}

int main(void) {
  int queries = 1200, points = 2000, dims = 200;
  ARRAY(double, query, queries * dims);
  ARRAY(double, point, points * dims);
  ARRAY(double, out, queries * points);
  MEASURE(distances(queries, points, dims, out, query, point), double, out, queries * points);
}
