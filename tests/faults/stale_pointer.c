// The nest writes, under a condition, the pointer and the size that it loads.
// trace: scales.0: optimized
// trace: a size or pointer that the loop loads overlap
#include "fault.h"

struct view {
  double *data;
  int length;
};

KERNEL void redirects(int n, struct view *view, double **slot, double *other) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      view->data[j] += i;
      if (i + j == 7)
        *slot = other;
    }
}

KERNEL void shrinks(int n, struct view *view, int *lengths) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < view->length; j++)
      lengths[j] -= 1;
}

KERNEL void scales(int n, const short *length, short *cells) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < *length; j++)
      cells[j] /= 2;
}

short cells[32] = {9, 9, 20, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9}, apart = 3;
double a[32], b[32];

int main(void) {
  struct view view = {a, 1};
  redirects(20, &view, &view.data, b);
  shrinks(5, &view, &view.length);
  volatile int n = 2;
  scales(n, &apart, cells);
  scales(n, &cells[2], cells);
  print(cells, sizeof cells);
  print(a, sizeof a);
  print(b, sizeof b);
  printf("%d\n", view.length);
}
