// What random programs and their driver share. They are compiled twice, once as REFERENCE.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

double fabs(double), floor(double), sqrt(double), exp(double), log(double), cos(double);
double pow(double, double);
void *memset(void *, int, size_t), *memmove(void *, const void *, size_t);
void *memcpy(void *restrict, const void *restrict, size_t);

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

// One of the narrower pieces of an integer cell.
typedef unsigned short __attribute__((may_alias)) half;
#define PIECE(type, cell, position) ((type *)&(cell))[(position) % (sizeof(cell) / sizeof(type))]

// Two cells as one value.
#define PAIR(type, kind, address)                                                                  \
  (*({                                                                                             \
    typedef type kind __attribute__((may_alias, aligned(sizeof(type)))) pair;                      \
    (pair *)(address);                                                                             \
  }))
#define VECTOR(type, address) PAIR(type, __attribute__((vector_size(2 * sizeof(type)))), address)
#define COMPLEX(type, address) PAIR(type, _Complex, address)

struct doubles { double x, y; };
struct floats { float x, y; };
struct integers { unsigned x; short y; };

enum { ARRAYS = 4, SIZES = 3, KEPT = 3, ORDER = 128 };
enum kind { DOUBLES, FLOATS, INTEGERS, KINDS };

struct subject {
  const char *name;
  void (*call)(bool ours, const int *size, void *const *array);
  int least_size, largest_size[SIZES];
  bool is_restrict;
  struct {
    enum kind kind;
    size_t bytes;
    const char *type;
  } elements[ARRAYS];
};

// Ends with a null.
extern const struct subject *const subjects[];
// The scalars that are live after the loops.
extern double kept[KEPT];
// Numbers from 0 to 31.
extern int order[ORDER];
// Returns zero, which the compiler cannot know.
int opaque(void);
// Ends the trial. Both versions must have done the same up to there.
_Noreturn void fail(void);
__attribute__((cold)) void complain(int code);
// Its calls may come in any order.
void note(unsigned code);
// A table of pointers into an array. In some trials they are out of order, or the rows overlap.
void *rows_of(int array, void *cells, size_t element_bytes);

#ifdef REFERENCE
#define VERSION(name) reference_##name
#define APART __attribute__((noinline))
#define ELEMENT(kind, type) {kind, sizeof(type), #type}
#define SUBJECT(name, arguments, ...)                                                              \
  __typeof__(reference_##name) ours_##name;                                                        \
  static void call_##name(bool ours, const int *size, void *const *array) {                        \
    (ours ? ours_##name : reference_##name) arguments;                                             \
  }                                                                                                \
  static const struct subject subject_##name = {#name, call_##name, __VA_ARGS__};
#else
#define VERSION(name) ours_##name
#define APART
#define SUBJECT(...)
#endif
