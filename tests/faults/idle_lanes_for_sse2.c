// flags: -march=x86-64
// trace: quotients.0: optimized
// trace: logarithms.0: optimized
// trace: narrow.0: optimized
// trace: guarded.0: optimized
#include "idle_lanes.h"
