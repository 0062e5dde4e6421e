// Loops whose results on threads are those of clang's build.
#include "cases.h"

#include <fenv.h>
#include <math.h>
#include <pthread.h>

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

// Each cell needs those to its left and those below it.
KERNEL void intervals(int n, double *c, double *a, double *b) {
  int64_t *cost = (int64_t *)c;
  FOR(length, 2, n) FOR(i, 0, n - length) FOR(k, i, i + length) {
    int j = i + length;
    int64_t split = (cost[i * n + k] >> 2) + (cost[(k + 1) * n + j] >> 2);
    cost[i * n + j] = split > cost[i * n + j] ? split : cost[i * n + j];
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

int main(int count, char **words) {
  size = atoi(words[2]);
  KERNEL_CASE(product);
  KERNEL_CASE(triangle);
  KERNEL_CASE(relaxation);
  KERNEL_CASE(intervals);
  KERNEL_CASE(reused_row);
  KERNEL_CASE(exponentials);
  CASE(overflows);
  CASE(rounding);
  CASE(callers);
  CASE(nested);
  report_threads();
}
