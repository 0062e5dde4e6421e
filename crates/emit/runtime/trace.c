// Messages of the running program.
#include "runtime.h"

// Prints the line unless the last that was printed through `latest` had the same number.
void say_if_new(u32 *latest, u32 number, const char *line) {
  if (__atomic_exchange_n(latest, number, __ATOMIC_RELAXED) != number)
    dprintf(STANDARD_ERROR, "%s", line);
}
