// Finds what the original would leave in errno, in whatever order the math functions are called.
#include "runtime.h"

struct last_error {
  u32 lock;
  int value;
  // When the original makes the call that sets it: places in the text alternate with counters.
  i64 time[];
};

void begin_errors(struct last_error *last, int value, i64 longest_time) {
  last->lock = 0;
  last->value = value;
  for (i64 part = 0; part < longest_time; part++)
    last->time[part] = -1;
}

// Times of different statements differ before the shorter one ends. Equal ones come in order.
void note_error(struct last_error *last, int value, const i64 *time, i64 length) {
  lock(&last->lock);
  i64 part = 0;
  while (part < length && time[part] == last->time[part])
    part++;
  if (part == length || time[part] > last->time[part])
    for (last->value = value; part < length; part++)
      last->time[part] = time[part];
  unlock(&last->lock);
}

int final_error(const struct last_error *last) { return last->value; }
