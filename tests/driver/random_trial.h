// One run of both versions of a random program, on the same input.
#include "random.h"

enum { TRIALS = 24 };
enum row_layout { IN_ORDER, BACKWARDS, REPEATED, OVERLAPPING, ROW_LAYOUTS };

struct trial {
  int size[SIZES], room, first_errno;
  // Array `moved` starts at element `shift` of the memory of array `host`.
  int moved, host, shift;
  enum row_layout row_layout;
  bool is_positive;
  // How many calls of malloc succeed, or -1 for all.
  int allocations;
  // What is out of reach: the last words of the structs, or an array (-1 for none).
  int hidden_struct_words, hidden_limit_words, hidden_array;
};

typedef union {
  double doubles[SLOT_BYTES / sizeof(double)];
  float floats[SLOT_BYTES / sizeof(float)];
  uint32_t integers[SLOT_BYTES / sizeof(uint32_t)];
} slot;

// All that a version leaves behind.
struct outcome {
  slot slots[ARRAYS];
  void *tables[ARRAYS][MAX_ROWS];
  double kept[KEPT];
  int error, flags;
  unsigned complaints, notes;
};

void prepare_trials(void);
// It depends only on the program's name and the number, so a program meets it alone as in a batch.
struct trial draw_trial(const struct subject *subject, int number);
// Both versions get the same addresses, so the next run overwrites the outcome.
const struct outcome *run_trial(const struct subject *subject, const struct trial *trial, bool ours);
