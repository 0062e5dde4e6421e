// Records how each loop runs, and appends that to a file when the process ends. For x86-64.
//
// A thread or a signal handler that finds a site busy leaves its call out, so nothing ever waits.
#include "runtime.h"

typedef struct FILE FILE;
FILE *fopen(const char *path, const char *mode);
int fprintf(FILE *, const char *format, ...), fflush(FILE *), fclose(FILE *);
int setvbuf(FILE *, char *buffer, int mode, unsigned long bytes);
char *getenv(const char *name);
int atexit(void (*)(void)), pthread_atfork(void (*)(void), void (*)(void), void (*)(void));

// As in recording.rs.
enum { MAX_VALUES = 8, MAX_SIZES = 8, MAX_FAILURES = 4 };
// A line that fits is one write, which other processes cannot split.
enum { LINE_BYTES = 1 << 15, FULLY_BUFFERED = 0 };

typedef struct {
  // Counted by the loop's own code.
  u64 taken, branches;
  u64 calls, cycles;
  struct {
    u64 cycles;
    i64 values[MAX_VALUES];
  } sizes[MAX_SIZES];
  struct {
    // A string of JSON.
    const char *check;
    u64 count;
  } failures[MAX_FAILURES];
} Counts;

typedef struct Site {
  Counts counts;
  struct Site *next;
  // An object of JSON.
  const char *description;
  u64 value_count;
  u32 is_busy;
} Site;

// On the stack of the loop's function. Its site is null unless the loop is running.
typedef struct {
  Site *site;
  u64 start;
  i64 values[MAX_VALUES];
} Visit;

static Site *sites;

static void write_site(FILE *file, const Site *site) {
  const Counts *counts = &site->counts;
  fprintf(file, "{\"site\":%s,\"calls\":%llu,\"cycles\":%llu,\"branches\":[%llu,%llu],\"sizes\":[",
          site->description, counts->calls, counts->cycles, counts->taken, counts->branches);
  for (int i = 0; i < MAX_SIZES && counts->sizes[i].cycles; i++) {
    fprintf(file, "%s{\"cycles\":%llu,\"values\":[", i ? "," : "", counts->sizes[i].cycles);
    for (u64 k = 0; k < site->value_count; k++)
      fprintf(file, "%s%lld", k ? "," : "", counts->sizes[i].values[k]);
    fprintf(file, "]}");
  }
  fprintf(file, "],\"failed\":{");
  for (int i = 0; i < MAX_FAILURES && counts->failures[i].check; i++)
    fprintf(file, "%s%s:%llu", i ? "," : "", counts->failures[i].check, counts->failures[i].count);
  fprintf(file, "}}\n");
  fflush(file);
}

static void write_all(void) {
  const char *path = getenv("POLLY_JSCOP_PROFILE");
  FILE *file = fopen(path = path ? path : "polly-jscop.profile", "a");
  if (!file) {
    dprintf(STANDARD_ERROR, "polly-jscop: cannot write %s: %m\n", path);
    return;
  }
  static char buffer[LINE_BYTES];
  setvbuf(file, buffer, FULLY_BUFFERED, sizeof buffer);
  for (Site *site = __atomic_load_n(&sites, __ATOMIC_ACQUIRE); site; site = site->next)
    if (site->counts.calls)
      write_site(file, site);
  fclose(file);
}

// The parent reports what has run so far.
static void forget_all(void) {
  for (Site *site = sites; site; site = site->next) {
    site->counts = (Counts){};
    site->is_busy = 0;
  }
}

static inline int take(Site *site) { return !__atomic_exchange_n(&site->is_busy, 1, __ATOMIC_ACQUIRE); }

// The visit has its values already.
void enter_loop(Site *site, Visit *visit, const char *description, u64 value_count) {
  if (!__atomic_exchange_n(&site->description, description, __ATOMIC_RELAXED)) {
    site->value_count = value_count;
    site->next = __atomic_load_n(&sites, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&sites, &site->next, site, 1, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
      ;
    if (!site->next) {
      atexit(write_all);
      pthread_atfork(0, 0, forget_all);
    }
  }
  visit->site = site;
  visit->start = __builtin_readcyclecounter();
}

void leave_loop(Visit *visit, u64 value_count) {
  Site *site = visit->site;
  visit->site = 0;
  if (!site || !take(site))
    return;
  u64 cycles = __builtin_readcyclecounter() - visit->start + 1;
  Counts *counts = &site->counts;
  counts->calls++;
  counts->cycles += cycles;
  // Other sizes push out those that have had least time, so the costliest stay.
  int place = 0;
  for (int i = 0; i < MAX_SIZES && value_count; i++) {
    u64 same = 0;
    while (same < value_count && counts->sizes[i].values[same] == visit->values[same])
      same++;
    if (same == value_count && counts->sizes[i].cycles) {
      cycles += counts->sizes[place = i].cycles;
      break;
    }
    if (counts->sizes[i].cycles < counts->sizes[place].cycles)
      place = i;
  }
  for (u64 k = 0; k < value_count; k++)
    counts->sizes[place].values[k] = visit->values[k];
  counts->sizes[place].cycles = value_count ? cycles : 0;
  unlock(&site->is_busy);
}

void note_failure(Site *site, const char *check) {
  if (!take(site))
    return;
  for (int i = 0; i < MAX_FAILURES; i++) {
    if (!site->counts.failures[i].check)
      site->counts.failures[i].check = check;
    if (site->counts.failures[i].check == check) {
      site->counts.failures[i].count++;
      break;
    }
  }
  unlock(&site->is_busy);
}
