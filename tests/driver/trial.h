// One trial: both versions of the kernel run on equal memory, which is then compared.
#ifndef TRIAL_H
#define TRIAL_H

#include "kernel.h"

enum { MAX_SIZES = 4, MAX_ARRAYS = 8 };

// TEST defines these.
extern const int size_count;
extern const char size_names[];
void run_test_body(const int *size);

struct array {
  const char *name;
  enum element element;
  long length;
  bool written;
};

// What the test declares for one choice of sizes.
struct shape {
  int size[MAX_SIZES];
  struct array array[MAX_ARRAYS];
  int array_count;
  unsigned traits;
};

enum placement { BEFORE_UNMAPPED_PAGE, AFTER_UNMAPPED_PAGE, BETWEEN_GUARD_BYTES };

// Array `guest` starts `shift` elements after the start of array `host`.
struct pairing {
  int host, guest;
  long shift;
};

struct shape shape_for(const int *size);

// Reports any difference on stderr. Without a pairing, each array has a mapping of its own.
void run_trial(const struct shape *shape, enum placement placement, const struct pairing *pairing);

#endif
