// Shortest paths, where a cell is only written when it improves.
#include "kernel.h"

void kernel(int n, int *distance, int *via) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        if (distance[i * n + k] + distance[k * n + j] < distance[i * n + j]) {
          distance[i * n + j] = distance[i * n + k] + distance[k * n + j];
          via[i * n + j] = k;
        }
}

TEST(n) {
  ONLY_IF(n < 200);
  OUT(int, distance, n * n);
  OUT(int, via, n * n);
  RUN(n, distance, via);
}
