// A product over the (min, +) semiring: the cheapest routes of two legs.
#include "bench.h"

KERNEL void min_plus(int n, int32_t *route, const int32_t *first, const int32_t *second) {
  for (int from = 0; from < n; from++)
    for (int to = 0; to < n; to++) {
      int32_t best = INT32_MAX;
      for (int via = 0; via < n; via++) {
        int32_t cost = first[from * n + via] + second[via * n + to];
        if (cost < best)
          best = cost;
      }
      route[from * n + to] = best;
    }
}

int main(void) {
  int n = 700;
  ARRAY(int32_t, first, n * n);
  ARRAY(int32_t, second, n * n);
  ARRAY(int32_t, route, n * n);
  MEASURE(min_plus(n, route, first, second), int32_t, route, n * n);
}
