// How a test kernel describes itself. The file defines a function `kernel`, and then:
//
//   TEST(m, n) {               // up to four sizes, each a trip count: with all >= 1, work is done
//     OUT(double, y, m);       // an array that is written, and its exact length
//     IN(double, a, m * n);    // one that is only read
//     RUN(m, n, y, a);
//   }
//
// Floating-point data lies in (-1, 1), and integers in [1, 100].
#ifndef KERNEL_H
#define KERNEL_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

enum element { ELEMENT_float, ELEMENT_double, ELEMENT_int };
enum trait { TRAIT_RESTRICT = 1, TRAIT_UNUSED_ENDS = 2, TRAIT_EXCLUDED = 4 };
typedef void any_function(void);

void *declare_array(const char *name, enum element element, size_t length, bool written);
void declare_trait(enum trait trait);
// The version to call, or null while the driver only collects the declarations.
any_function *current_version(void);
void fill(void *data, enum element element, size_t length);
void keep(const void *data, size_t bytes);

#define IN(type, name, length) void *name = declare_array(#name, ELEMENT_##type, length, false)
#define OUT(type, name, length) void *name = declare_array(#name, ELEMENT_##type, length, true)

// The arrays must never overlap.
#define RESTRICT declare_trait(TRAIT_RESTRICT)
// The kernel leaves out some array's first or last element, so sharing it is no real overlap.
#define UNUSED_ENDS declare_trait(TRAIT_UNUSED_ENDS)
// Leaves out sizes that make no sense, or that would take too long.
#define ONLY_IF(condition) ((condition) ? (void)0 : declare_trait(TRAIT_EXCLUDED))
// Ends the declarations, where a test prepares its arrays before RUN.
#define PREPARE if (!current_version()) return

// RUN calls the kernel. RUN_RETURNING also compares what it returns.
#define CALL(...) ((__typeof__(&kernel))current_version())(__VA_ARGS__)
#define RUN(...) PREPARE; CALL(__VA_ARGS__)
#define RUN_RETURNING(type, ...) PREPARE; type returned = CALL(__VA_ARGS__); KEEP(returned)

// For global arrays: FILL gives one its data before RUN, and KEEP compares it afterwards.
#define FILL(type, array) fill(array, ELEMENT_##type, sizeof(array) / sizeof(type))
#define KEEP(object) keep(&(object), sizeof(object))

#define SIZES_0() void
#define SIZES_1(a) int a
#define SIZES_2(a, b) int a, int b
#define SIZES_3(a, b, c) int a, int b, int c
#define SIZES_4(a, b, c, d) int a, int b, int c, int d
#define VALUES_0
#define VALUES_1 size[0]
#define VALUES_2 VALUES_1, size[1]
#define VALUES_3 VALUES_2, size[2]
#define VALUES_4 VALUES_3, size[3]
#define FIFTH(a, b, c, d, fifth, ...) fifth
#define COUNT(...) FIFTH(__VA_ARGS__ __VA_OPT__(, ) 4, 3, 2, 1, 0)
#define PASTE(a, b) a##b
#define NUMBERED(prefix, number) PASTE(prefix, number)
#define TEST_BODY(...)                                                                             \
  static inline void test_body(NUMBERED(SIZES_, COUNT(__VA_ARGS__))(__VA_ARGS__))

#ifdef REFERENCE
#define TEST(...)                                                                                  \
  TEST_BODY(__VA_ARGS__);                                                                          \
  const int size_count = COUNT(__VA_ARGS__);                                                       \
  const char size_names[] = #__VA_ARGS__;                                                          \
  void run_test_body(const int *size) { test_body(NUMBERED(VALUES_, COUNT(__VA_ARGS__))); }        \
  TEST_BODY(__VA_ARGS__)
#else
// Never called, so the optimized object holds the kernel alone.
#define TEST TEST_BODY
#endif

#endif
