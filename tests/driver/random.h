// What random programs and their driver share. They are compiled twice, once as REFERENCE.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Reading <math.h> would take longer than compiling a program does.
#define MATH(name) double name(double); float name##f(float);
MATH(fabs) MATH(floor) MATH(sqrt) MATH(cbrt) MATH(exp) MATH(exp2) MATH(log) MATH(log2) MATH(log10)
MATH(log1p) MATH(sin) MATH(cos) MATH(tan) MATH(asin) MATH(acos) MATH(atan) MATH(sinh) MATH(cosh)
MATH(tanh) MATH(acosh) MATH(erf)
double pow(double, double);
void *malloc(size_t), free(void *);
__attribute__((const)) int *__errno_location(void);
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

enum { ARRAYS = 4, SIZES = 3, KEPT = 3, ORDER = 128, SLOT_BYTES = 131072, MAX_ROWS = 128 };
// The length of rows that are declared with a constant one. No size in such a program is over 40.
enum { PITCH = 44 };
enum kind { DOUBLES, FLOATS, INTEGERS, KINDS };

struct version {
  void (*call)(const int *size, void *const *array);
  // Fills the program's own static and global arrays from the driver's, or copies them back.
  void (*move)(bool in, void *const *array);
};

struct subject {
  const char *name;
  const struct version *versions[2];
  struct { int least, largest; } sizes[SIZES];
  // Whether all floating-point operations run unconditionally, so that LLVM can speculate none.
  bool is_straight;
  struct {
    enum kind kind;
    size_t bytes;
    const char *type;
    bool may_overlap, has_table;
  } arrays[ARRAYS];
};

// What a trial gives a program besides sizes and arrays.
extern struct given {
  // The sizes once more. They may be out of reach, as for `place`.
  const struct limits { long size[SIZES]; } *limit;
  // The address of errno.
  int *status;
  // `room` is above every counter in most trials, and `one` is always 1.
  int room, one;
  // Where the rows of each array's table lie.
  void *cells[ARRAYS];
} given;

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
// Like `pthread_self`, it is `const` and yet depends on the thread.
__attribute__((const)) unsigned thread_mark(unsigned code);
// A copy of a struct. In some trials its end lies on an unmapped page, or the address is null.
void *place(const void *value, size_t bytes);

// A call of the intrinsic does not count as taking the address of a static.
#define MOVE(own, drivers)                                                                         \
  (in ? memcpy(own, drivers, sizeof own) : memcpy(drivers, own, sizeof own))

#ifdef REFERENCE
#define VERSION(name) reference_##name
#define ARRAY(kind, type, ...) {kind, sizeof(type), #type, __VA_ARGS__}
#define SUBJECT(name, ...)                                                                         \
  extern const struct version ours_##name;                                                         \
  static const struct subject subject_##name = {#name, {&VERSION(name), &ours_##name}, __VA_ARGS__};
#else
#define VERSION(name) ours_##name
#define SUBJECT(...)
#endif
