// Which generation of x86-64 the program runs on.
//
// The compiler's own helpers know, libgcc's or compiler-rt's, and have asked the system whether it saves
// the wide registers. Assembly of our own would end flang, which has no parser for it.
#include "runtime.h"

enum { UNKNOWN, BASELINE, AVX2, AVX512 };

#define HAS(feature) __builtin_cpu_supports(feature)

u32 generation(void) {
  static u32 known;
  u32 found = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (__builtin_expect(found != UNKNOWN, 1))
    return found;
  // A constructor may get here before the helpers' own has run.
  __builtin_cpu_init();
  int is_wide = HAS("avx512f") && HAS("avx512dq") && HAS("avx512bw") && HAS("avx512vl") && HAS("fma");
  found = !HAS("avx2") ? BASELINE : is_wide ? AVX512 : AVX2;
  __atomic_store_n(&known, found, __ATOMIC_RELAXED);
  return found;
}
