// Floyd-Warshall, storing only where a shorter path is found.
#include "bench.h"

KERNEL void shortest_paths(int n, int32_t *distance) {
  for (int via = 0; via < n; via++)
    for (int from = 0; from < n; from++)
      for (int to = 0; to < n; to++) {
        int32_t detour = distance[from * n + via] + distance[via * n + to];
        if (detour < distance[from * n + to])
          distance[from * n + to] = detour;
      }
}

static void make_positive(int32_t *lengths, int count) {
  for (int i = 0; i < count; i++)
    lengths[i] += 129;
}

int main(void) {
  int n = 800;
  ARRAY(int32_t, distance, n * n);
  MEASURE_AFTER(make_positive(distance, n * n), shortest_paths(n, distance), int32_t, distance,
                n * n);
}
