// Tables of row pointers for test kernels. Each case has a process of its own, so none is freed.
#ifndef ROWS_H
#define ROWS_H

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum row_order { ASCENDING, DESCENDING, SHUFFLED };

// Room for `count` pointers, just before an unmapped page.
static inline void *new_table(size_t count) {
  size_t page = getpagesize(), bytes = (count * sizeof(void *) + page - 1) / page * page;
  char *start = mmap(NULL, bytes + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (start == MAP_FAILED || mprotect(start + bytes, page, PROT_NONE))
    abort();
  return start + bytes - count * sizeof(void *);
}

static inline void *rows_of(void *data, size_t count, size_t bytes, enum row_order order) {
  void **rows = new_table(count);
  for (size_t i = 0; i < count; i++) {
    size_t place = order == ASCENDING ? i : order == DESCENDING ? count - 1 - i : i * 1000003 % count;
    rows[place] = (char *)data + i * bytes;
  }
  return rows;
}

#define ROWS(type, data, count, length, order) \
  ((type **)rows_of(data, count, (length) * sizeof(type), order))

#endif
