// Loops that carry nothing but reductions. With `-ffast-math`, all but the first may be regrouped.
#include "cases.h"

#include <math.h>

KERNEL void strict_sum(int n, double *c, double *a, double *b) {
#pragma clang fp reassociate(off)
  double sum = c[0];
  FOR(i, 0, n * n) sum += a[i] * b[i];
  c[0] = sum;
}

KERNEL void dot(int n, double *c, double *a, double *b) {
  double sum = c[0];
  FOR(i, 0, n * n) sum += a[i] * b[i];
  c[0] = sum;
}

// The rows are uneven, and each thread needs a `row` of its own.
KERNEL void quadratic_form(int n, double *c, double *a, double *b) {
  FOR(i, 0, n) {
    double row = 0;
    FOR(j, 0, i + 1) row += a[i * n + j] * b[j];
    c[1] -= row * b[i];
  }
}

// Into a row of cells, which threads cannot share out among them.
KERNEL void moments(int n, double *c, double *a, double *b) {
  FOR(i, 0, n) {
    double row = 0;
    FOR(j, 0, n) row += a[i * n + j] * b[j];
    FOR(j, 0, n) c[j] += a[i * n + j] * row;
  }
}

// Each sum reads the results of those before it.
KERNEL void feedback(int n, double *c, double *a, double *b) {
  FOR(t, 1, 4) FOR(i, 0, n * n) c[t] += a[i] * b[i] * c[t - 1];
}

KERNEL void extremes(int n, double *c, double *a, double *b) {
  double least = 9, most = -9, product = 3;
  FOR(i, 0, n * n) {
    least = fmin(least, a[i] + 4), most = fmax(most, b[i] - 4);
    product *= (a[i] < 0) * 2 - 1 | (b[i] > 2) * 4;
  }
  c[0] = least, c[1] = most, c[2] = product;
}

KERNEL void integers(int n, double *c, double *a, double *b) {
  int64_t *results = (int64_t *)c, *words = (int64_t *)a, least = INT64_MAX;
  uint64_t sum = 5, product = 3, parity = 1, most = 0, common = -1, any = 0;
  FOR(i, 0, n * n) {
    uint64_t word = words[i];
    sum -= word, product *= word | 1, parity ^= word, common &= word | 0xf0f, any |= word >> 52;
    least = words[i] < least ? words[i] : least;
    most = word > most ? word : most;
  }
  results[0] = sum, results[1] = product, results[2] = parity, results[3] = common;
  results[4] = any, results[5] = least, results[6] = most;
}

// The threads start once they could have saved enough.
static Kernel *chosen;
static void often(int n, double *c, double *a, double *b) { FOR(round, 0, 20) chosen(n, c, a, b); }

// Sums of small whole numbers are the same in any order.
static double *whole_numbers(void) {
  double *data = new_data();
  FOR(i, 0, 3 * size * size) data[i] = (int)(data[i] * 3) | 1;
  return data;
}

int main(int count, char **words) {
  size = atoi(words[2]);
#define SUM_CASES(name)                                                           \
  if (!strcmp(words[1], #name)) chosen = name, print(run_on(often, new_data())); \
  if (!strcmp(words[1], "whole_" #name)) print(run_on(name, whole_numbers()))
  SUM_CASES(strict_sum);
  SUM_CASES(dot);
  SUM_CASES(quadratic_form);
  SUM_CASES(moments);
  SUM_CASES(feedback);
  SUM_CASES(extremes);
  SUM_CASES(integers);
  report_threads();
}
