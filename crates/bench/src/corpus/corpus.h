// What the nests of the corpus and their driver share.

struct arguments {
  long n, m, l, pitch;
  double taken;
  void *a, *b, *c, *d;
  int *order;
};

// One compiler's version of a nest.
struct version {
  void (*call)(const struct arguments *);
  void (*fill)(void *array, long cells, unsigned seed);
  int cell_bytes;
};

#define FOR(i, n) for (I i = 0; i < (n); i++)
#define ROOT(x) _Generic((T)0, float: __builtin_sqrtf, default: __builtin_sqrt)(x)
// Numbers are drawn from below this.
#define RANGE ((T).5 ? 1 : 250)

#define NEST(name, own)                                                                            \
  __attribute__((noinline)) void VERSION(name)(I, I, I, I, T, T, const T *, const T *, T *, T *,   \
                                               const int *);                                       \
  static void call_##name(const struct arguments *given) {                                         \
    VERSION(name)(given->n, given->m, given->l, given->pitch, RANGE * .5, RANGE * given->taken,    \
                  given->a, given->b, given->c, given->d, given->order);                           \
  }                                                                                                \
  __attribute__((cold)) static void fill_##name(void *array, long cells, unsigned seed) {          \
    for (long i = 0; i < cells; i++)                                                               \
      ((T *)array)[i] = RANGE * ((seed = seed * 1664525 + 1013904223) / 4294967296.0);             \
  }                                                                                                \
  const struct version VERSION(version_##name) = {call_##name, fill_##name, sizeof(T)};            \
  void VERSION(name)(I n, I m, I l, I pitch, T r, T taken, const T *a, const T *b, T *own c,       \
                     T *own d, const int *order)
