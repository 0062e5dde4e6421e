// Whether a written stretch of memory overlaps any other in a list.
//
// The list is sorted by merging the runs that are in order already, so rows that were allocated one
// after the other take a few steps each.
#include "runtime.h"

struct stretch {
  u64 start, end;
  // The end again if the stretch is written, and else zero.
  u64 written_end;
};

// Where the stretches from `first` on stop being in order.
static i64 end_of_run(const struct stretch *list, i64 first, i64 count) {
  i64 next = least(first + 1, count);
  while (next < count && list[next - 1].start <= list[next].start)
    next++;
  return next;
}

static void merge(const struct stretch *from, struct stretch *to, i64 first, i64 middle, i64 end) {
  for (i64 left = first, right = middle, next = first; next < end; next++) {
    int takes_right = left == middle || (right < end && from[right].start < from[left].start);
    to[next] = from[takes_right ? right : left];
    right += takes_right;
    left += !takes_right;
  }
}

// The result is in `list` or in `spare`.
static const struct stretch *sorted(struct stretch *list, struct stretch *spare, i64 count) {
  while (end_of_run(list, 0, count) < count) {
    for (i64 first = 0, end; first < count; first = end) {
      i64 middle = end_of_run(list, first, count);
      end = end_of_run(list, middle, count);
      merge(list, spare, first, middle, end);
    }
    struct stretch *merged = spare;
    spare = list;
    list = merged;
  }
  return list;
}

// `list` has room for twice the `count`.
u32 are_apart(struct stretch *list, i64 count) {
  const struct stretch *next = sorted(list, list + count, count);
  // How far the stretches so far reach, and the written ones among them.
  u64 reach = 0, written_reach = 0;
  for (; count > 0; count--, next++) {
    if (next->start < (next->written_end ? reach : written_reach))
      return 0;
    reach = next->end > reach ? next->end : reach;
    written_reach = next->written_end > written_reach ? next->written_end : written_reach;
  }
  return 1;
}
