// flags: -march=native -fno-math-errno
// trace: by_counter.0: optimized
// trace: by_store.0: optimized
#include "folded.h"
