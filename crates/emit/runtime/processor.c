// Which generation of x86-64 the program runs on.
#include "runtime.h"

enum { UNKNOWN, BASELINE, AVX2, AVX512 };

// Bits of CPUID's leaves 1 and 7, and of XCR0, which says what registers the system saves.
enum { FMA = 1 << 12, OSXSAVE = 1 << 27, AVX = 1 << 28, F16C = 1 << 29 };
enum { HAS_AVX2 = 1 << 5 };
static const u32 AVX512_F_DQ_BW_VL = 1u << 16 | 1u << 17 | 1u << 30 | 1u << 31;
enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xe6 };

typedef struct {
  u32 a, b, c, d;
} Registers;

static inline Registers cpuid(u32 leaf) {
  Registers out;
  // LLVM may have set rbx aside as a base pointer.
  u64 b;
  __asm__("xchgq %%rbx, %q1\n\tcpuid\n\txchgq %%rbx, %q1"
          : "=a"(out.a), "=r"(b), "=c"(out.c), "=d"(out.d)
          : "0"(leaf), "2"(0));
  out.b = (u32)b;
  return out;
}

static inline int has_all(u32 bits, u32 wanted) { return (bits & wanted) == wanted; }

static inline u32 ask_processor(void) {
  u32 features = cpuid(1).c, saved, high;
  if (cpuid(0).a < 7 || !has_all(features, OSXSAVE | AVX))
    return BASELINE;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(high) : "c"(0));
  u32 more = cpuid(7).b;
  if (!has_all(saved, SAVES_YMM) || !has_all(more, HAS_AVX2))
    return BASELINE;
  int is_wide =
      has_all(saved, SAVES_ZMM) && has_all(more, AVX512_F_DQ_BW_VL) && has_all(features, FMA | F16C);
  return is_wide ? AVX512 : AVX2;
}

// CPUID takes many microseconds in a virtual machine, so it is asked once.
u32 generation(void) {
  static u32 known;
  u32 found = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (__builtin_expect(found == UNKNOWN, 0))
    __atomic_store_n(&known, found = ask_processor(), __ATOMIC_RELAXED);
  return found;
}
