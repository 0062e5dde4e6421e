// Runs both versions of each function of a random program, and prints where they differ.
#include "random.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { TRIALS = 24, SLOT_WORDS = 16384 };
static const int largest_size[SIZES] = {35, 19, 9};

typedef union {
  double doubles[SLOT_WORDS];
  float floats[2 * SLOT_WORDS];
  uint32_t integers[2 * SLOT_WORDS];
} slot;

static slot initial[KINDS][ARRAYS];
static struct outcome {
  slot slots[ARRAYS];
  double kept[KEPT];
  int error;
} outcomes[2];

double kept[KEPT];

int opaque(void) { return 0; }

static uint32_t next_random(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state >> 32;
}

static void prepare(void) {
  for (int array = 0; array < ARRAYS; array++)
    for (int i = 0; i < 2 * SLOT_WORDS; i++) {
      initial[DOUBLES][array].doubles[i / 2] = next_random() / 2147483647.0 - 1;
      initial[FLOATS][array].floats[i] = next_random() / 2147483647.0 - 1;
      initial[INTEGERS][array].integers[i] = next_random();
    }
}

// Which NaN an operation gives is not defined.
static bool same(double a, double b) {
  return (isnan(a) && isnan(b)) || memcmp(&a, &b, sizeof a) == 0;
}

static bool same_slots(enum kind kind, const slot *a, const slot *b) {
  if (memcmp(a, b, sizeof *a) == 0)
    return true;
  for (int i = 0; i < 2 * SLOT_WORDS; i++)
    if (kind == INTEGERS || !(kind == DOUBLES ? same(a->doubles[i / 2], b->doubles[i / 2])
                                              : same(a->floats[i], b->floats[i])))
      return false;
  return true;
}

static bool agree(const struct subject *subject, const int *size, const int *home,
                  const int *shift) {
  for (int ours = 0; ours < 2; ours++) {
    struct outcome *outcome = &outcomes[ours];
    void *arrays[ARRAYS];
    for (int i = 0; i < ARRAYS; i++) {
      outcome->slots[i] = initial[subject->elements[i].kind][i];
      arrays[i] = (char *)&outcome->slots[home[i]] + shift[i] * subject->elements[i].bytes;
    }
    memset(kept, 0, sizeof kept);
    errno = 0;
    subject->call(ours, size, arrays);
    outcome->error = errno;
    memcpy(outcome->kept, kept, sizeof kept);
  }
  // LLVM drops a call whose result is unused, so only an error that we add is certainly a fault.
  bool agrees = outcomes[1].error == 0 || outcomes[1].error == outcomes[0].error;
  for (int i = 0; i < ARRAYS; i++)
    agrees &= same_slots(subject->elements[i].kind, &outcomes[0].slots[i], &outcomes[1].slots[i]);
  for (int i = 0; i < KEPT; i++)
    agrees &= same(outcomes[0].kept[i], outcomes[1].kept[i]);
  return agrees;
}

static bool passes(int number, int trial) {
  const struct subject *subject = subjects[number];
  int size[SIZES], home[ARRAYS] = {0, 1, 2, 3}, shift[ARRAYS] = {0};
  for (int i = 0; i < SIZES; i++) {
    int drawn = next_random() % (trial % 4 == 1 ? 4 : largest_size[i] + 1);
    size[i] = trial == 0 ? largest_size[i] : MAX(drawn, subject->least_size);
  }
  int moved = next_random() % ARRAYS, host = next_random() % ARRAYS;
  if (trial % 3 == 2 && !subject->is_restrict &&
      subject->elements[moved].kind == subject->elements[host].kind &&
      subject->elements[moved].bytes == subject->elements[host].bytes) {
    home[moved] = host;
    shift[moved] = next_random() % (trial % 2 ? 3 : size[0] * size[1] + 2);
  }
  if (agree(subject, size, home, shift))
    return true;
  printf("f%d differs at sizes %d %d %d, with array %d at element %d of array %d\n", number,
         size[0], size[1], size[2], moved, shift[moved], home[moved]);
  return false;
}

int main(void) {
  prepare();
  int failures = 0;
  for (int number = 0; subjects[number]; number++)
    for (int trial = 0; trial < TRIALS; trial++)
      if (!passes(number, trial)) {
        failures++;
        break;
      }
  return failures != 0;
}
