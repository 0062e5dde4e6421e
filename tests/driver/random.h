// What a random program and its driver share. The program is compiled twice, once as REFERENCE.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

double fabs(double), floor(double), sqrt(double);
void *memset(void *, int, size_t), *memmove(void *, const void *, size_t);

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

enum { ARRAYS = 4, SIZES = 3, KEPT = 3 };
enum kind { DOUBLES, FLOATS, INTEGERS, KINDS };
#define KIND(type) _Generic((type)0, double: DOUBLES, float: FLOATS, default: INTEGERS), sizeof(type)

struct subject {
  void (*call)(bool ours, const int *size, void *const *array);
  int least_size;
  bool is_restrict;
  struct {
    enum kind kind;
    size_t bytes;
  } elements[ARRAYS];
};

// Ends with a null.
extern const struct subject *const subjects[];
// The scalars that are live after the loops.
extern double kept[KEPT];
// Returns zero, which the compiler cannot know.
int opaque(void);

#ifdef REFERENCE
#define VERSION(name) __attribute__((noinline)) reference_##name
#define SUBJECT(number, arguments, least_size, is_restrict, ...)                                   \
  __typeof__(reference_f##number) ours_f##number;                                                  \
  static void call##number(bool ours, const int *size, void *const *array) {                       \
    (ours ? ours_f##number : reference_f##number) arguments;                                       \
  }                                                                                                \
  static const struct subject subject##number = {                                                  \
      call##number, least_size, is_restrict, {__VA_ARGS__}};
#else
#define VERSION(name) ours_##name
#define SUBJECT(...)
#endif
