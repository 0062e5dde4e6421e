// `PROGRAM NAME SIZE` runs one kernel, and prints a hash of its results. On standard error it says
// how many threads the process has by then.
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline))
#define FOR(i, from, to) for (int i = from; i < to; i++)

typedef void Kernel(int, double *, double *, double *);
static int size;

// The result and the two operands, in one block.
static double *new_data(void) {
  double *data = calloc(3 * size * size, sizeof *data);
  uint64_t state = 1;
  FOR(i, 0, 3 * size * size) data[i] = (int64_t)(state = state * 6364136223846793005u + 1) * 0x1p-63;
  return data;
}

static uint64_t run_on(Kernel *kernel, double *data) {
  errno = EINTR;
  kernel(size, data, data + size * size, data + 2 * size * size);
  uint64_t hash = errno;
  FOR(i, 0, 3 * size * size) {
    uint64_t bits;
    memcpy(&bits, &data[i], sizeof bits);
    hash = (hash ^ bits) * 1099511628211u;
  }
  free(data);
  return hash;
}

static void print(uint64_t hash) { printf("%016llx\n", (unsigned long long)hash); }

static void report_threads(void) {
  char line[256];
  FILE *status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status))
    if (!strncmp(line, "Threads:", 8))
      fprintf(stderr, "threads: %d\n", atoi(line + 8));
}

#define KERNEL_CASE(name) if (!strcmp(words[1], #name)) print(run_on(name, new_data()))
#define CASE(name) if (!strcmp(words[1], #name)) name()
