// What every example shares: seeded data, a clock, and a hash of the exact result.
#ifndef BENCH_H
#define BENCH_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// Keeps a kernel apart from main, whose constant sizes it must not see.
#if defined(__clang__)
#define KERNEL __attribute__((noinline))
#else
#define KERNEL __attribute__((noipa))
#endif

// Volatile, so that loop optimizers spend their compile time on the kernel, not on filling arrays.
static volatile uint64_t random_state;

// A whole number in [-32768, 32767].
static inline int next_random(void) {
  random_state = random_state * 6364136223846793005u + 1442695040888963407u;
  return (int)(random_state >> 48) - 32768;
}

// Dividing by an odd number fills the mantissa, so a reordered sum changes the result.
static inline void fill_double(double *data, size_t count) {
  for (size_t i = 0; i < count; i++)
    data[i] = next_random() / 32771.0;
}

static inline void fill_float(float *data, size_t count) {
  for (size_t i = 0; i < count; i++)
    data[i] = next_random() / 32771.0f;
}

static inline void fill_int32_t(int32_t *data, size_t count) {
  for (size_t i = 0; i < count; i++)
    data[i] = next_random() / 256;
}

static inline void *allocate(size_t bytes) {
  void *memory = malloc(bytes);
  if (!memory) {
    perror("malloc");
    exit(1);
  }
  return memory;
}

// Declares `name`, pointing to `count` seeded elements. In C it converts to an array of any shape.
#define ARRAY(type, name, count)                                                                   \
  void *name = allocate(sizeof(type) * (count));                                                   \
  fill_##type((type *)name, count)

// Makes a square matrix safe to factorize without pivoting.
static inline void strengthen_diagonal(double *matrix, size_t n) {
  for (size_t i = 0; i < n; i++)
    matrix[i * n + i] = n;
}

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

static inline void print_hash(const void *data, size_t bytes) {
  uint64_t hash = 14695981039346656037u;
  for (size_t i = 0; i < bytes; i++)
    hash = (hash ^ ((const unsigned char *)data)[i]) * 1099511628211u;
  printf("hash: %016llx\n", (unsigned long long)hash);
}

enum { MAX_REPEATS = 10 };
static const double ENOUGH_SECONDS = 0.25;

// Times `call`, which writes the `count` elements of `result`. A short call is repeated and its
// best time counts. Each repeat starts from the same data, so their number never shows in the hash.
#define MEASURE(call, type, result, count) MEASURE_AFTER((void)0, call, type, result, count)

// The same, where `preparation` runs off the clock once `result` is filled.
#define MEASURE_AFTER(preparation, call, type, result, count)                                      \
  do {                                                                                             \
    double best = 0, total = 0;                                                                    \
    for (int repeat = 0; repeat < MAX_REPEATS && total < ENOUGH_SECONDS; repeat++) {               \
      random_state = 1;                                                                            \
      fill_##type((type *)(result), count);                                                        \
      preparation;                                                                                 \
      double start = now();                                                                        \
      call;                                                                                        \
      double seconds = now() - start;                                                              \
      best = repeat == 0 || seconds < best ? seconds : best;                                       \
      total += seconds;                                                                            \
    }                                                                                              \
    print_hash(result, sizeof(type) * (count));                                                    \
    fprintf(stderr, "seconds: %.6f\n", best);                                                      \
  } while (0)

#endif
