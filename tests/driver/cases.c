// Chooses the sizes and layouts to try. Each case runs in a process of its own, where the trace
// starts afresh and a crash ends only that case. `program NUMBER` runs one case, without forking.
#include "trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define LENGTH(array) (int)(sizeof(array) / sizeof *(array))

// Every size up to here is tried, for the rows of a register tile and for narrow vectors.
enum { LAST_CONSECUTIVE_SIZE = 17 };
// These are tried, with one either side: wider vectors and register tiles, then cache tiles.
static const int EDGES[] = {24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024};
enum { LAST_REGISTER_EDGE = 128, LAST_CACHE_EDGE = 1024 };

static const int SMALL[MAX_SIZES] = {5, 7, 3, 9};
// By number of sizes. Medium ones hold full register tiles and a remainder.
static const int MEDIUM[MAX_SIZES + 1][MAX_SIZES] = {
    {0}, {67}, {67, 71}, {37, 71, 67}, {7, 19, 35, 17}};
static const int LARGE[MAX_SIZES + 1][MAX_SIZES] = {
    {0}, {301}, {301, 277}, {263, 277, 269}, {35, 67, 71, 69}};
static const int LARGE_PAIR[] = {389, 521};

enum { SECONDS_PER_CASE = 120 };

static int next_case, only_case = -1;

// Announces a case, and returns true in the process that is to run it and then call end_case.
static bool begin_case(const struct shape *shape, const char *expected,
                       const struct pairing *pairing) {
  int number = next_case++;
  if (only_case >= 0 && number != only_case)
    return false;
  fprintf(stderr, "case %d: expect %s: (%s) = (", number, expected, size_names);
  for (int i = 0; i < size_count; i++)
    fprintf(stderr, i ? ", %d" : "%d", shape->size[i]);
  fputs(")", stderr);
  if (pairing)
    fprintf(stderr, ", %s = %s%+ld", shape->array[pairing->guest].name,
            shape->array[pairing->host].name, pairing->shift);
  fputs("\n", stderr);
  if (only_case >= 0)
    return true;

  int status;
  pid_t child = fork();
  if (child == 0) {
    alarm(SECONDS_PER_CASE);
    return true;
  }
  if (child < 0 || waitpid(child, &status, 0) < 0) {
    perror("cannot run the case");
    exit(1);
  }
  if (WIFSIGNALED(status))
    fprintf(stderr, "killed: %s\n", strsignal(WTERMSIG(status)));
  else if (WEXITSTATUS(status))
    fprintf(stderr, "exit status %d\n", WEXITSTATUS(status));
  return false;
}

static void end_case(void) { _exit(0); }

// Tries separate arrays in each placement up to `last`.
static void try_disjoint(const int *size, enum placement last) {
  struct shape shape = shape_for(size);
  bool empty = false;
  for (int i = 0; i < size_count; i++)
    empty |= size[i] == 0;
  if (shape.traits & TRAIT_EXCLUDED || !begin_case(&shape, empty ? "either" : "optimized", NULL))
    return;
  for (enum placement placement = 0; placement <= last; placement++)
    run_trial(&shape, placement, NULL);
  end_case();
}

static void try_zeros_and_ones(void) {
  for (int ones = 0; ones < 1 << size_count; ones++) {
    int size[MAX_SIZES];
    for (int i = 0; i < MAX_SIZES; i++)
      size[i] = ones >> i & 1;
    try_disjoint(size, BETWEEN_GUARD_BYTES);
  }
}

static void sweep_each_size(const int *others, int last_edge, enum placement last) {
  for (int swept = 0; swept < size_count; swept++) {
    int size[MAX_SIZES];
    memcpy(size, others, sizeof size);
    for (size[swept] = 0; size[swept] <= LAST_CONSECUTIVE_SIZE; size[swept]++)
      try_disjoint(size, last);
    for (int i = 0; i < LENGTH(EDGES) && EDGES[i] <= last_edge; i++)
      for (size[swept] = EDGES[i] - 1; size[swept] <= EDGES[i] + 1; size[swept]++)
        try_disjoint(size, last);
  }
}

static void try_large(void) {
  try_disjoint(LARGE[size_count], BETWEEN_GUARD_BYTES);
  for (int first = 0; first < size_count; first++)
    for (int second = first + 1; second < size_count; second++) {
      int size[MAX_SIZES];
      memcpy(size, SMALL, sizeof size);
      size[first] = LARGE_PAIR[0];
      size[second] = LARGE_PAIR[1];
      try_disjoint(size, BEFORE_UNMAPPED_PAGE);
    }
}

static void try_pairing(const struct shape *shape, struct pairing pairing, const char *expected) {
  if (!begin_case(shape, expected, &pairing))
    return;
  run_trial(shape, BETWEEN_GUARD_BYTES, &pairing);
  end_case();
}

// The choice of version must be made anew at every call.
static void try_alternation(const struct shape *shape, struct pairing pairing) {
  if (!begin_case(shape, "alternation", &pairing))
    return;
  run_trial(shape, BETWEEN_GUARD_BYTES, NULL);
  run_trial(shape, BETWEEN_GUARD_BYTES, &pairing);
  run_trial(shape, BETWEEN_GUARD_BYTES, NULL);
  end_case();
}

static void try_pair(const struct shape *shape, int host, int guest) {
  const struct array *a = &shape->array[host], *b = &shape->array[guest];
  try_pairing(shape, (struct pairing){host, guest, a->length}, "optimized");
  try_pairing(shape, (struct pairing){host, guest, -b->length}, "optimized");
  if (!a->written && !b->written) {
    try_pairing(shape, (struct pairing){host, guest, 0}, "optimized");
    return;
  }
  if (shape->traits & TRAIT_RESTRICT)
    return;
  for (int shift = -1; shift <= 1; shift++)
    try_pairing(shape, (struct pairing){host, guest, shift}, "original");
  const char *sharing_one = shape->traits & TRAIT_UNUSED_ENDS ? "either" : "original";
  try_pairing(shape, (struct pairing){host, guest, a->length - 1}, sharing_one);
  try_pairing(shape, (struct pairing){host, guest, 1 - b->length}, sharing_one);
  try_alternation(shape, (struct pairing){host, guest, 0});
}

static void try_neighbours_and_overlaps(void) {
  struct shape shape = shape_for(SMALL);
  for (int host = 0; host < shape.array_count; host++)
    for (int guest = host + 1; guest < shape.array_count; guest++)
      // C does not let arrays of different types share memory.
      if (shape.array[host].element == shape.array[guest].element)
        try_pair(&shape, host, guest);
}

int main(int argc, char **argv) {
  // Whole lines, so that nothing is pending at a fork.
  setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
  if (argc > 1)
    only_case = atoi(argv[1]);
  else
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

  try_zeros_and_ones();
  sweep_each_size(SMALL, LAST_CACHE_EDGE, BETWEEN_GUARD_BYTES);
  if (size_count > 1)
    sweep_each_size(MEDIUM[size_count], LAST_REGISTER_EDGE, BEFORE_UNMAPPED_PAGE);
  try_large();
  try_neighbours_and_overlaps();
}
