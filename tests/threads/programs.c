// `programs NAME SIZE` runs one kernel, and prints a hash of its results. On standard error it says
// how many threads the process has by then.
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline))
#define FOR(i, from, to) for (int i = from; i < to; i++)

KERNEL void product(int n, double *c, double *a, double *b) {
  FOR(i, 0, n) FOR(j, 0, n) FOR(k, 0, n) c[i * n + j] += a[i * n + k] * b[j * n + k];
}

KERNEL void triangle(int n, double *c, double *a, double *b) {
  FOR(i, 0, n) FOR(j, 0, i + 1) FOR(k, 0, n) c[i * n + j] += a[k * n + i] * b[k * n + j];
}

// No loop is parallel.
KERNEL void relaxation(int n, double *c, double *a, double *b) {
  FOR(t, 0, n / 4) FOR(i, 1, n - 1) FOR(j, 1, n - 1) {
    double around = c[(i - 1) * n + j] + c[(i + 1) * n + j] + c[i * n + j - 1] + c[i * n + j + 1];
    c[i * n + j] = around / 4.5;
  }
}

// Each thread needs a row of its own, and the last one must end up in the caller's.
KERNEL void reused_row(int n, double *c, double *a, double *row) {
  FOR(i, 0, n) {
    FOR(j, 0, n) {
      row[j] = 0;
      FOR(k, 0, n) row[j] += c[i * n + k] * a[k * n + j];
    }
    FOR(j, 0, n) c[i * n + j] = row[j];
  }
}

// On one thread there is nothing to gain.
KERNEL void exponentials(int n, double *c, double *a, double *b) {
  FOR(i, 0, n) FOR(j, 0, n) c[i * n + j] = exp(a[i * n + j]) * exp(b[i * n + j]) * exp(a[j]);
}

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

// Whichever thread meets the one overflow, the caller sees ERANGE.
static void overflows(void) {
  FOR(eighth, 0, 8) {
    double *data = new_data();
    data[2 * size * size + eighth * (size * size / 8)] = 1000;
    print(run_on(exponentials, data));
  }
}

// The threads exist before the caller changes how it rounds.
static void rounding(void) {
  print(run_on(product, new_data()));
  fesetround(FE_UPWARD);
  print(run_on(product, new_data()));
  fesetround(FE_TONEAREST);
  print(run_on(product, new_data()));
}

static void *call_product(void *unused) { return (void *)run_on(product, new_data()); }

static void callers(void) {
  pthread_t threads[3];
  FOR(i, 0, 3) pthread_create(&threads[i], NULL, call_product, NULL);
  FOR(i, 0, 3) {
    void *hash;
    pthread_join(threads[i], &hash);
    print((uint64_t)hash);
  }
}

static void nested(void) {
  uint64_t hashes[2];
#pragma omp parallel for num_threads(2)
  FOR(i, 0, 2) hashes[i] = run_on(product, new_data());
  FOR(i, 0, 2) print(hashes[i]);
}

// With -Wl,--wrap=malloc, there is no scratch memory.
void *__wrap_malloc(size_t bytes) {
  errno = ENOMEM;
  return NULL;
}

static void report_threads(void) {
  char line[256];
  FILE *status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status))
    if (!strncmp(line, "Threads:", 8))
      fprintf(stderr, "threads: %d\n", atoi(line + 8));
}

int main(int count, char **words) {
  size = atoi(words[2]);
#define KERNEL_CASE(name) if (!strcmp(words[1], #name)) print(run_on(name, new_data()))
#define CASE(name) if (!strcmp(words[1], #name)) name()
  KERNEL_CASE(product);
  KERNEL_CASE(triangle);
  KERNEL_CASE(relaxation);
  KERNEL_CASE(reused_row);
  KERNEL_CASE(exponentials);
  CASE(overflows);
  CASE(rounding);
  CASE(callers);
  CASE(nested);
  report_threads();
}
