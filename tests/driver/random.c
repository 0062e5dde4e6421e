// Runs both versions of each random program, and prints where they differ.
#include "random.h"

#include <errno.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { TRIALS = 24, SLOT_WORDS = 16384, MAX_SHIFT = 700, MAX_ROWS = 128, SECONDS = 60 };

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
  unsigned complaints, notes;
} outcomes[2], *outcome;

double kept[KEPT];
int order[ORDER];
static jmp_buf trial_end;
static enum { IN_ORDER, BACKWARDS, REPEATED, OVERLAPPING } row_layout;
static int row_length;
static bool checks_errno;
static uint64_t state = 1;

int opaque(void) { return 0; }

void complain(int code) { outcome->complaints = outcome->complaints * 31 + code + 1; }

void note(unsigned code) { outcome->notes += code * code + 1; }

void fail(void) {
  complain(0);
  longjmp(trial_end, 1);
}

void *rows_of(int array, void *cells, size_t element_bytes) {
  static void *tables[ARRAYS][MAX_ROWS];
  for (int i = 0; i < row_length; i++) {
    int row = row_layout == BACKWARDS ? row_length - 1 - i : row_layout == REPEATED ? i % 5 : i;
    int cell = row * (row_layout == OVERLAPPING ? 3 : row_length);
    tables[array][i] = (char *)cells + cell * element_bytes;
  }
  return tables[array];
}

static uint32_t next_random(void) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state >> 32;
}

static void prepare(void) {
  for (int i = 0; i < ORDER; i++)
    order[i] = next_random() % 32;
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

static void call(const struct subject *subject, bool ours, const int *size, void *const *arrays) {
  if (!setjmp(trial_end))
    subject->call(ours, size, arrays);
}

static bool agree(const struct subject *subject, const int *size, const int *home,
                  const int *shift) {
  for (int ours = 0; ours < 2; ours++) {
    outcome = &outcomes[ours];
    void *arrays[ARRAYS];
    for (int i = 0; i < ARRAYS; i++) {
      outcome->slots[i] = initial[subject->elements[i].kind][i];
      arrays[i] = (char *)&outcome->slots[home[i]] + shift[i] * subject->elements[i].bytes;
    }
    memset(kept, 0, sizeof kept);
    errno = 0;
    outcome->complaints = outcome->notes = 0;
    call(subject, ours, size, arrays);
    outcome->error = errno;
    memcpy(outcome->kept, kept, sizeof kept);
  }
  bool agrees = outcomes[0].complaints == outcomes[1].complaints &&
                outcomes[0].notes == outcomes[1].notes &&
                (!checks_errno || outcomes[0].error == outcomes[1].error);
  for (int i = 0; i < ARRAYS; i++)
    agrees &= same_slots(subject->elements[i].kind, &outcomes[0].slots[i], &outcomes[1].slots[i]);
  for (int i = 0; i < KEPT; i++)
    agrees &= same(outcomes[0].kept[i], outcomes[1].kept[i]);
  return agrees;
}

static bool passes(const struct subject *subject, int trial) {
  const int *largest_size = subject->largest_size;
  int size[SIZES], home[ARRAYS] = {0, 1, 2, 3}, shift[ARRAYS] = {0};
  for (int i = 0; i < SIZES; i++) {
    int drawn = next_random() % (trial % 4 == 1 ? 4 : largest_size[i] + 1);
    size[i] = trial == 0 ? largest_size[i] : MAX(drawn, subject->least_size);
  }
  int moved = next_random() % ARRAYS, host = next_random() % ARRAYS;
  if (trial % 3 == 2 && !subject->is_restrict &&
      strcmp(subject->elements[moved].type, subject->elements[host].type) == 0) {
    home[moved] = host;
    shift[moved] = next_random() % (trial % 2 ? 3 : MIN(size[0] * size[1] + 2, MAX_SHIFT));
  }
  row_layout = trial % 5 == 4 ? next_random() % 4 : IN_ORDER;
  // Constant sizes go up to 33, and rows may be padded.
  row_length = MIN(MAX(MAX(size[0], size[1]), 33) + 3, MAX_ROWS);
  if (agree(subject, size, home, shift))
    return true;
  printf("%s differs at sizes %d %d %d, with array %d at element %d of array %d, rows %d, "
         "errno %d for %d\n",
         subject->name, size[0], size[1], size[2], moved, shift[moved], home[moved], row_layout,
         outcomes[1].error, outcomes[0].error);
  return false;
}

// The argument is the compiler's option that says whether errno is set.
int main(int count, char **arguments) {
  checks_errno = count > 1 && strcmp(arguments[1], "-fmath-errno") == 0;
  alarm(SECONDS);
  prepare();
  int failures = 0;
  for (int number = 0; subjects[number]; number++) {
    // A program meets the same trials alone as among others.
    state = 2;
    for (const char *letter = subjects[number]->name; *letter; letter++)
      state = state * 31 + *letter;
    for (int trial = 0; trial < TRIALS; trial++)
      if (!passes(subjects[number], trial)) {
        failures++;
        break;
      }
  }
  return failures != 0;
}
