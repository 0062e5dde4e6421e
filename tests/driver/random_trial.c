// Makes the input of a trial, and is the world that a random program sees while it runs.
#include "random_trial.h"

#include <errno.h>
#include <fenv.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_SHIFT = 700, WORD = 8 };

struct given given;
double kept[KEPT];
int order[ORDER];

// Indexed by whether all numbers are positive.
static slot initial[2][KINDS][ARRAYS];
static struct outcome outcome;
static struct trial current;
static jmp_buf trial_end;
static char *struct_edge, *limit_edge;
static _Thread_local bool is_calling_thread, has_waited;
static uint64_t state = 1;

int opaque(void) { return 0; }

void complain(int code) { outcome.complaints = outcome.complaints * 31 + code + 1; }

void note(unsigned code) { outcome.notes += code * code + 1; }

void fail(void) {
  complain(0);
  longjmp(trial_end, 1);
}

unsigned thread_mark(unsigned code) {
  // The loops are so short that this thread would do them all before another has woken.
  if (is_calling_thread && !has_waited) {
    has_waited = true;
    usleep(200);
  }
  return code + is_calling_thread;
}

// The linker sends the program's calls of malloc here.
void *__real_malloc(size_t bytes);
void *__wrap_malloc(size_t bytes) {
  if (current.allocations == 0) {
    errno = ENOMEM;
    return NULL;
  }
  if (current.allocations > 0)
    current.allocations--;
  return __real_malloc(bytes);
}

// The address at which a mapped page ends, and more than a slot of unmapped ones begins.
static char *map_edge(void) {
  size_t page = sysconf(_SC_PAGESIZE);
  char *start = mmap(NULL, page + 2 * SLOT_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED || mprotect(start, page, PROT_READ | PROT_WRITE))
    abort();
  return start + page;
}

static void *place_at(char *edge, int hidden_words, const void *value, size_t bytes) {
  long shown = (long)bytes - hidden_words * WORD;
  return shown > 0 ? memcpy(edge - shown, value, shown) : NULL;
}

void *place(const void *value, size_t bytes) {
  return place_at(struct_edge, current.hidden_struct_words, value, bytes);
}

static uint32_t next_random(void) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state >> 32;
}

void prepare_trials(void) {
  is_calling_thread = true;
  struct_edge = map_edge();
  limit_edge = map_edge();
  for (int i = 0; i < ORDER; i++)
    order[i] = next_random() % 32;
  for (int is_positive = 0; is_positive < 2; is_positive++)
    for (int array = 0; array < ARRAYS; array++)
      for (size_t i = 0; i < SLOT_BYTES / sizeof(float); i++) {
        uint32_t bits = next_random();
        double number = is_positive ? (bits + 1.0) / 4294967297.0 : bits / 2147483647.0 - 1;
        initial[is_positive][DOUBLES][array].doubles[i / 2] = number;
        initial[is_positive][FLOATS][array].floats[i] = number;
        initial[is_positive][INTEGERS][array].integers[i] = bits;
      }
}

static int draw_size(int least, int largest, int number) {
  if (number == 0)
    return largest;
  // Only large sizes pass the thresholds of profit.
  int drawn = number % 4 == 1   ? next_random() % 4
              : number % 4 == 2 ? next_random() % (largest + 1)
                                : largest - next_random() % (largest / 2 + 1);
  return MIN(MAX(drawn, least), largest);
}

struct trial draw_trial(const struct subject *subject, int number) {
  state = number;
  for (const char *letter = subject->name; *letter; letter++)
    state = state * 31 + *letter + next_random();
  struct trial trial = {.room = 10000, .allocations = -1, .hidden_array = -1};
  for (int i = 0; i < SIZES; i++)
    trial.size[i] = draw_size(subject->sizes[i].least, subject->sizes[i].largest, number);
  int moved = next_random() % ARRAYS, host = next_random() % ARRAYS;
  if (number % 3 == 2 && subject->arrays[moved].may_overlap && subject->arrays[host].may_overlap &&
      strcmp(subject->arrays[moved].type, subject->arrays[host].type) == 0) {
    trial.moved = moved;
    trial.host = host;
    trial.shift =
        next_random() % (number % 2 ? 3 : MIN(trial.size[0] * trial.size[1] + 2, MAX_SHIFT));
  }
  trial.row_layout = number % 5 == 4 ? next_random() % ROW_LAYOUTS : IN_ORDER;
  trial.is_positive = next_random() % 3 == 0;
  trial.first_errno = next_random() % 2 ? EINTR : 0;
  if (number % 8 == 7)
    trial.allocations = next_random() % 3 == 0;
  if (number % 6 == 0 && number > 0)
    trial.room = next_random() % 3 ? next_random() % (trial.size[0] + 1) : 0;
  if (number == 12 || number == 18 || number == 21)
    trial.hidden_limit_words = number == 12 ? SIZES : 1 + next_random() % SIZES;
  if (number == 13 || number == 17) {
    // An empty loop is the likeliest reason not to read something.
    int empty = next_random() % SIZES;
    trial.size[empty] = subject->sizes[empty].least;
    if (number == 13)
      trial.hidden_struct_words = 1 + next_random() % 3;
    else
      trial.hidden_array = next_random() % ARRAYS;
  }
  return trial;
}

static void *table_of_rows(int array, char *cells, size_t element_bytes) {
  // Rows may be padded, and subscripts from data go up to 31.
  int longest = MAX(MAX(current.size[0], current.size[1]), MAX(current.size[2], 31));
  int length = MIN(longest + 3, MAX_ROWS);
  enum row_layout layout = current.row_layout;
  for (int i = 0; i < length; i++) {
    int row = layout == BACKWARDS ? length - 1 - i : layout == REPEATED ? i % 5 : i;
    outcome.tables[array][i] = cells + row * (layout == OVERLAPPING ? 3 : length) * element_bytes;
  }
  return outcome.tables[array];
}

static void lay_out(const struct subject *subject, void **arrays) {
  struct limits limits = {{current.size[0], current.size[1], current.size[2]}};
  given.limit = place_at(limit_edge, current.hidden_limit_words, &limits, sizeof limits);
  given.status = &errno;
  given.room = current.room;
  given.one = 1;
  memset(outcome.tables, 0, sizeof outcome.tables);
  for (int i = 0; i < ARRAYS; i++) {
    size_t bytes = subject->arrays[i].bytes;
    outcome.slots[i] = initial[current.is_positive][subject->arrays[i].kind][i];
    char *cells = i == current.moved ? (char *)&outcome.slots[current.host] + current.shift * bytes
                                     : (char *)&outcome.slots[i];
    given.cells[i] = cells;
    arrays[i] = i == current.hidden_array      ? struct_edge
                : subject->arrays[i].has_table ? table_of_rows(i, cells, bytes)
                                               : cells;
  }
}

static void call(const struct version *version, void *const *arrays) {
  if (!setjmp(trial_end))
    version->call(current.size, arrays);
}

const struct outcome *run_trial(const struct subject *subject, const struct trial *trial,
                                bool ours) {
  const struct version *version = subject->versions[ours];
  void *arrays[ARRAYS];
  current = *trial;
  lay_out(subject, arrays);
  version->move(true, arrays);
  memset(kept, 0, sizeof kept);
  outcome.complaints = outcome.notes = 0;
  has_waited = false;
  feclearexcept(FE_ALL_EXCEPT);
  errno = trial->first_errno;
  call(version, arrays);
  outcome.error = errno;
  outcome.flags = fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  version->move(false, arrays);
  memcpy(outcome.kept, kept, sizeof kept);
  return &outcome;
}
