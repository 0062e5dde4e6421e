#include "trial.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

any_function reference_kernel, optimized_kernel;

// An odd number of guard elements also leaves the array unaligned for every vector width.
enum { GUARD_BYTE = 0xA5, GUARD_ELEMENTS = 131 };

// Whole pages, with an inaccessible one on either side.
struct region {
  unsigned char *start;
  size_t bytes;
};

// One version's memory. An array that is a guest has an empty region.
struct run {
  any_function *version;
  struct region region[MAX_ARRAYS];
  unsigned char *data[MAX_ARRAYS];
  char *kept;
  size_t kept_bytes;
  FILE *kept_stream;
};

// The test body calls back into one of these two.
static struct shape *collecting;
static struct run *running;
static int arrays_handed_out;

static uint64_t random_state;

static void require(bool condition, const char *what) {
  if (!condition) {
    fprintf(stderr, "driver failed: %s\n", what);
    exit(1);
  }
}

static long width_of(enum element element) { return element == ELEMENT_double ? 8 : 4; }

void *declare_array(const char *name, enum element element, size_t length, bool written) {
  if (running)
    return running->data[arrays_handed_out++];
  require(collecting->array_count < MAX_ARRAYS, "too many arrays");
  collecting->array[collecting->array_count++] = (struct array){name, element, length, written};
  return NULL;
}

void declare_trait(enum trait trait) {
  if (collecting)
    collecting->traits |= trait;
}

any_function *current_version(void) { return running ? running->version : NULL; }

void keep(const void *data, size_t bytes) { fwrite(data, 1, bytes, running->kept_stream); }

void fill(void *data, enum element element, size_t length) {
  for (size_t i = 0; i < length; i++) {
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    // A full mantissa makes a reordered sum round differently.
    double fraction = (int64_t)random_state * 0x1p-63;
    if (element == ELEMENT_double)
      ((double *)data)[i] = fraction;
    else if (element == ELEMENT_float)
      ((float *)data)[i] = fraction;
    else
      ((int *)data)[i] = 1 + (random_state >> 32) % 100;
  }
}

struct shape shape_for(const int *size) {
  struct shape shape = {0};
  memcpy(shape.size, size, size_count * sizeof *size);
  collecting = &shape;
  run_test_body(size);
  collecting = NULL;
  return shape;
}

// Maps a region full of guard bytes, and returns where `length` elements go in it.
static unsigned char *place(struct region *region, long length, long width, enum placement where) {
  size_t page = getpagesize();
  size_t margin = where == BETWEEN_GUARD_BYTES ? GUARD_ELEMENTS * width : 0;
  size_t bytes = ((length + 2 * GUARD_ELEMENTS) * width + page - 1) / page * page;
  unsigned char *mapping = mmap(NULL, bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
  require(mapping != MAP_FAILED, "mmap");
  *region = (struct region){mapping + page, bytes};
  require(!mprotect(region->start, bytes, PROT_READ | PROT_WRITE), "mprotect");
  memset(region->start, GUARD_BYTE, bytes);
  return region->start + (where == BEFORE_UNMAPPED_PAGE ? bytes - length * width : margin);
}

static void lay_out(struct run *run, const struct shape *shape, enum placement where,
                    const struct pairing *pairing) {
  for (int i = 0; i < shape->array_count; i++) {
    if (pairing && i == pairing->guest)
      continue;
    long first = 0, end = shape->array[i].length, width = width_of(shape->array[i].element);
    bool hosts = pairing && i == pairing->host;
    if (hosts) {
      long guest_end = pairing->shift + shape->array[pairing->guest].length;
      first = pairing->shift < 0 ? pairing->shift : 0;
      end = guest_end > end ? guest_end : end;
    }
    run->data[i] = place(&run->region[i], end - first, width, where) - first * width;
    if (hosts)
      run->data[pairing->guest] = run->data[i] + pairing->shift * width;
  }
}

static void execute(struct run *run, const struct shape *shape) {
  random_state = 1;
  for (int i = 0; i < shape->array_count; i++)
    fill(run->data[i], shape->array[i].element, shape->array[i].length);
  run->kept_stream = open_memstream(&run->kept, &run->kept_bytes);
  require(run->kept_stream, "open_memstream");
  running = run;
  arrays_handed_out = 0;
  run_test_body(shape->size);
  running = NULL;
  fclose(run->kept_stream);
}

static double value_at(const void *cell, enum element element) {
  if (element == ELEMENT_int)
    return *(const int *)cell;
  return element == ELEMENT_double ? *(const double *)cell : *(const float *)cell;
}

static void compare_region(const struct run *reference, const struct run *optimized,
                           const struct shape *shape, int index) {
  const struct array *array = &shape->array[index];
  const unsigned char *expected = reference->region[index].start;
  const unsigned char *found = optimized->region[index].start;
  size_t bytes = reference->region[index].bytes;
  if (!bytes || !memcmp(expected, found, bytes))
    return;
  long width = width_of(array->element);
  while (!memcmp(expected, found, width))
    expected += width, found += width;
  fprintf(stderr, "%s differs at element %ld of %ld: %.17g, not %.17g\n", array->name,
          (found - optimized->data[index]) / width, array->length, value_at(found, array->element),
          value_at(expected, array->element));
}

static void release(struct run *run) {
  size_t page = getpagesize();
  for (int i = 0; i < MAX_ARRAYS; i++)
    if (run->region[i].start)
      munmap(run->region[i].start - page, run->region[i].bytes + 2 * page);
  free(run->kept);
}

void run_trial(const struct shape *shape, enum placement placement, const struct pairing *pairing) {
  struct run reference = {.version = reference_kernel}, optimized = {.version = optimized_kernel};
  lay_out(&reference, shape, placement, pairing);
  lay_out(&optimized, shape, placement, pairing);
  execute(&reference, shape);
  execute(&optimized, shape);

  for (int i = 0; i < shape->array_count; i++)
    compare_region(&reference, &optimized, shape, i);
  if (memcmp(reference.kept, optimized.kept, reference.kept_bytes))
    fputs("a returned or kept value differs\n", stderr);
  release(&reference);
  release(&optimized);
}
