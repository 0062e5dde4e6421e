// The tables that take turns are missing at first. A store through a row puts them in place before
// the original reads them, so they must not be read ahead.
// remark: this store to a row may change the pointers that are swapped
#include "fault.h"

enum { N = 20 };
struct grids { double **now, **next; };
double cells[2][N][N], *rows[2][N];

KERNEL void kernel(long steps, long m, long n, struct grids *g, char **to, char **from) {
  for (long t = 0; t < steps; t++) {
    long k = 0;
    do {
      long b = 0;
      do
        to[k][b] = from[k][b];
      while (++b < m);
    } while (++k < m / 16);
    double **now = g->now, **next = g->next;
    long i = 0;
    do {
      long j = 0;
      do
        next[i][j] = now[i][j] + 1;
      while (++j < n);
    } while (++i < n);
    g->now = next;
    g->next = now;
  }
}

int main(void) {
  volatile long steps = 2, m = sizeof(struct grids), n = N;
  for (volatile int i = 0; i < 2 * N; i++)
    rows[i / N][i % N] = cells[i / N][i % N];
  struct grids missing = {0, 0}, whole = {rows[0], rows[1]};
  char *to = (char *)&missing, *from = (char *)&whole;
  kernel(steps, m, n, &missing, &to, &from);
  print(cells, sizeof cells);
}
