// The table of edit distances between the prefixes of two strings.
#include "bench.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))

KERNEL void edit_distance(int m, int n, int32_t table[m + 1][n + 1], const char *a, const char *b) {
  for (int i = 0; i <= m; i++)
    table[i][0] = i;
  for (int j = 0; j <= n; j++)
    table[0][j] = j;
  for (int i = 1; i <= m; i++)
    for (int j = 1; j <= n; j++) {
      int32_t replaced = table[i - 1][j - 1] + (a[i - 1] != b[j - 1]);
      table[i][j] = MIN(replaced, MIN(table[i - 1][j], table[i][j - 1]) + 1);
    }
}

static char *random_text(int length) {
  char *text = allocate(length);
  for (int i = 0; i < length; i++)
    text[i] = "acgt"[next_random() & 3];
  return text;
}

int main(void) {
  int m = 7000, n = 7000;
  char *a = random_text(m), *b = random_text(n);
  ARRAY(int32_t, table, (m + 1) * (n + 1));
  MEASURE(edit_distance(m, n, table, a, b), int32_t, table, (m + 1) * (n + 1));
}
