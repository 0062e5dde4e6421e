// The cheapest triangulation of a polygon: a recurrence over intervals, from the last row up.
#include "bench.h"

KERNEL void triangulate(int n, double cost[n][n], const double *weight) {
  int i, j, k;
#pragma scop
  for (i = n - 3; i >= 0; i--)
    for (j = i + 2; j < n; j++) {
      cost[i][j] = 1e30;
      for (k = i + 1; k < j; k++)
        cost[i][j] = cost[i][k] + cost[k][j] + weight[i] * weight[k] * weight[j] < cost[i][j]
                         ? cost[i][k] + cost[k][j] + weight[i] * weight[k] * weight[j]
                         : cost[i][j];
    }
#pragma endscop
}

int main(void) {
  int n = 1000;
  ARRAY(double, weight, n);
  ARRAY(double, cost, n * n);
  MEASURE(triangulate(n, cost, weight), double, cost, n * n);
}
