// Times two versions of some nests. Each line of the input is a nest's number, n, m, l, the pitch,
// the share that takes a branch and the cells in use. Each line of the output has the seconds of the
// two versions, and whether they left the same results. An argument is a number of calls, whose mean
// time then counts in place of the best.
#include "corpus.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

// Borders and strides make arrays a few times as long as the input says.
enum { ROOM = 1 << 27, SLACK = 100000, ROUNDS = 5 };
static const double LEAST_SECONDS = 1e-4, ENOUGH_SECONDS = 0.02, MOST_SECONDS = 0.1;

extern const struct version *const versions[][2];

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

static double seconds(const struct version *version, const struct arguments *given, long calls) {
  double start = now();
  for (long call = 0; call < calls; call++)
    version->call(given);
  return now() - start;
}

// Any two NaNs are alike.
static int are_alike(const char *first, const char *second, long cells, int bytes) {
  for (long at = 0; at < cells * bytes; at += bytes)
    if (memcmp(first + at, second + at, bytes) &&
        !(bytes == 8 ? isnan(*(double *)(first + at)) && isnan(*(double *)(second + at))
                     : bytes == 4 && isnan(*(float *)(first + at)) && isnan(*(float *)(second + at))))
      return 0;
  return 1;
}

// `best` has the times of the first calls.
static void take_best(const struct version *const *pair, const struct arguments *given, double *best) {
  long calls[2] = {1, 1};
  for (int own = 0; own < 2; own++)
    while (best[own] < LEAST_SECONDS && seconds(pair[own], given, calls[own]) < LEAST_SECONDS)
      calls[own] *= 3;
  double spent[2] = {0, 0};
  for (int round = 0; round < 2 * ROUNDS; round++) {
    int own = round % 2;
    if (spent[own] < ENOUGH_SECONDS) {
      double time = seconds(pair[own], given, calls[own]);
      best[own] = fmin(best[own], time / calls[own]), spent[own] += time;
    }
  }
}

// Gives zeros if the calls would take too long.
static void take_mean(const struct version *const *pair, const struct arguments *given, long calls,
                      double *mean) {
  int is_too_long = seconds(pair[0], given, 1) * calls > MOST_SECONDS;
  for (int own = 0; own < 2; own++)
    mean[own] = is_too_long ? 0 : seconds(pair[own], given, calls) / calls;
}

int main(int count, char **words) {
  long calls = count > 1 ? atol(words[1]) : 0;
#ifdef __SSE__
  // Nests that are run again and again would end in denormals, which are no part of the measurement.
  _mm_setcsr(_mm_getcsr() | 0x8040);
#endif
  struct arguments given = {.order = malloc(SLACK * sizeof(int))};
  void **arrays[] = {&given.a, &given.b, &given.c, &given.d};
  for (int array = 0; array < 4; array++)
    *arrays[array] = (char *)calloc(ROOM, 1) + 1088 * array;
  char *expected = malloc(ROOM), *start = malloc(ROOM);
  long nest, cells, filled = 0, last = -1;
  while (scanf("%ld %ld %ld %ld %ld %lf %ld", &nest, &given.n, &given.m, &given.l, &given.pitch,
               &given.taken, &cells) == 7) {
    const struct version *const *pair = versions[nest];
    cells = cells + (cells < SLACK ? 3 * cells + 1000 : 3 * SLACK);
    if (nest != last || cells > filled) {
      pair[0]->fill(given.a, cells, 1), pair[0]->fill(given.b, cells, 2), pair[0]->fill(start, cells, 3);
      last = nest, filled = cells;
    }
    long shortest = given.n < given.m ? given.n : given.m, bytes = cells * pair[0]->cell_bytes;
    for (long i = 0; i < given.n || i < given.m; i++)
      given.order[i] = (i + 1) % shortest;

    // What a nest has learnt by its clock at one shape is to be of no use or harm at the next.
    if (calls && fork()) {
      wait(0);
      continue;
    }
    double best[2];
    for (int own = 0; own < 2; own++) {
      memcpy(given.c, start, bytes), memcpy(given.d, start, bytes);
      best[own] = seconds(pair[own], &given, 1);
      if (own == 0)
        memcpy(expected, given.c, bytes);
    }
    int is_alike = are_alike(expected, given.c, cells, pair[0]->cell_bytes);

    if (calls)
      take_mean(pair, &given, calls, best);
    else
      take_best(pair, &given, best);
    printf("%g %g %d\n", best[0], best[1], is_alike);
    if (calls)
      fflush(stdout), _exit(0);
  }
}
