// Deals the iterations of a loop out to a team of the OpenMP runtime. For Linux with 64 bits.
//
// The loop is cut into one range for each thread, and each range into chunks. A thread takes the
// chunks of its own range, so a loop that runs again finds its data in the same cache. Then it helps
// with the other ranges, which evens out triangles, slow cores and threads that never came.
#include "runtime.h"

// Both libomp and libgomp export these.
void GOMP_parallel(void (*work)(void *), void *argument, unsigned threads, unsigned flags);
int omp_get_max_threads(void), omp_in_parallel(void), omp_get_thread_num(void);
// Only libomp has these. They say for how many milliseconds its threads spin before they sleep.
__attribute__((weak)) int kmp_get_blocktime(void);
__attribute__((weak)) void kmp_set_blocktime(int);
volatile int *__errno_location(void);

enum {
  // In a larger team, several threads start on one range.
  MAX_RANGES = 16,
  // Loading the runtime's settings and creating its threads takes one or two milliseconds.
  START_CYCLES = 3000000,
  // libomp's threads spin for 200 ms unless the user says otherwise, and ours are told to for 1 ms.
  USUAL_SPIN_MS = 200,
  SPIN_MS = 1,
  SPIN_CYCLES = 3000000,
  // Threads may spin for at most so many times as long as they save.
  MOST_WASTE = 8,
};

// How a thread rounds and traps, and the exception flags that it has raised.
struct floats {
  u64 mode, flags;
};

#ifdef __x86_64__
enum { FLAGS = 0x3f };

static struct floats get_floats(void) {
  u32 both = __builtin_ia32_stmxcsr();
  return (struct floats){both & ~FLAGS, both & FLAGS};
}

static void set_floats(struct floats new) { __builtin_ia32_ldmxcsr(new.mode | new.flags); }

static u64 cycles(void) { return __builtin_readcyclecounter(); }
#else
static struct floats get_floats(void) {
  return (struct floats){__builtin_arm_rsr64("fpcr"), __builtin_arm_rsr64("fpsr")};
}

static void set_floats(struct floats new) {
  __builtin_arm_wsr64("fpcr", new.mode);
  __builtin_arm_wsr64("fpsr", new.flags);
}

// The timer is slower than the processor, which is taken to run at 3 GHz.
static u64 cycles(void) {
  u64 frequency = __builtin_arm_rsr64("cntfrq_el0");
  return __builtin_arm_rsr64("cntvct_el0") * (3000000000 / (frequency + 1) + 1);
}
#endif

// What OMP_NUM_THREADS allows, or 1 within a parallel region of the program's own.
i64 available_threads(void) {
  int error = *__errno_location();
  struct floats floats = get_floats();
  int count = omp_get_max_threads();
  count = omp_in_parallel() ? 1 : count;
  set_floats(floats);
  *__errno_location() = error;
  return count;
}

// The same, but 1 until a region could have saved as much as the runtime takes to start. `saved` is
// the region's sum of these savings. It is also 1 while the regions come so seldom that the threads
// would mostly spin or sleep between them.
i64 worthwhile_threads(u64 *saved, i64 saving) {
  static u64 latest;
  u64 now = cycles(), since = now - __atomic_exchange_n(&latest, now, __ATOMIC_RELAXED);
  if ((u64)saving < (since < SPIN_CYCLES ? since : SPIN_CYCLES) / MOST_WASTE)
    return 1;
  u64 total = __atomic_add_fetch(saved, least(saving, START_CYCLES), __ATOMIC_RELAXED);
  return total >= START_CYCLES ? available_threads() : 1;
}

// Runs the iterations from `first` to `limit`, and of the loop inside them one `slice` in `slices`.
typedef void iterations(void *inputs, i64 first, i64 limit, i64 slice, i64 slices, i64 thread);

struct team {
  iterations *run;
  void *inputs;
  i64 first, step, pieces, slices, ranges, range_length, chunk_length;
  u64 mode;
  // The runtime orders the threads' accesses already, but ThreadSanitizer cannot see into it.
  u64 started, ended;
  // What the threads hand back to the caller.
  u64 flags;
  int error;
  // How much of each range is taken, a cache line apart.
  i64 taken[MAX_RANGES][8];
};

static i64 share(u64 total, u64 parts) { return (total + parts - 1) / parts; }

static void take_chunks(struct team *team, i64 thread) {
  const i64 first = team->first, step = team->step, slices = team->slices;
  const i64 chunk = team->chunk_length, length = team->range_length, ranges = team->ranges;
  for (i64 finished = 0; finished < ranges;) {
    i64 range = (thread + finished) % ranges, base = range * length;
    i64 start = base + __atomic_fetch_add(team->taken[range], chunk, __ATOMIC_RELAXED);
    i64 end = least(least(start + chunk, base + length), team->pieces);
    if (start < end)
      team->run(team->inputs, first + start / slices * step, first + (end - 1) / slices * step,
                start % slices, slices, thread);
    else
      finished++;
  }
}

// Each thread rounds as the caller does, and hands back its errno and its flags.
static void work(void *argument) {
  struct team *team = argument;
  __atomic_load_n(&team->started, __ATOMIC_ACQUIRE);
  int thread = omp_get_thread_num();
  struct floats own = get_floats();
  set_floats((struct floats){team->mode, 0});
  *__errno_location() = 0;

  take_chunks(team, thread);

  int error = *__errno_location();
  if (error)
    __atomic_store_n(&team->error, error, __ATOMIC_RELAXED);
  __atomic_fetch_or(&team->flags, get_floats().flags, __ATOMIC_RELAXED);
  set_floats(own);
  __atomic_fetch_add(&team->ended, 1, __ATOMIC_RELEASE);
}

// The loop has `pieces` in all, and `slices` of them in one iteration. If that is more than one, there
// are so few in all that a chunk has one.
void run_on_team(iterations *run, void *inputs, i64 first, i64 step, i64 pieces, i64 slices,
                 i64 threads, i64 chunks_per_thread) {
  int error = *__errno_location();
  struct floats floats = get_floats();
  i64 ranges = least(threads, MAX_RANGES);
  struct team team = {run, inputs, first, step, pieces, slices, ranges, share(pieces, ranges),
                      share(pieces, threads * chunks_per_thread), floats.mode, 0, 0, floats.flags, 0, {}};
  __atomic_store_n(&team.started, 1, __ATOMIC_RELEASE);
  // The team keeps the setting that it starts with, and the program's own regions keep theirs.
  int spins_long = kmp_get_blocktime && kmp_get_blocktime() == USUAL_SPIN_MS;
  if (spins_long)
    kmp_set_blocktime(SPIN_MS);
  GOMP_parallel(work, &team, threads, 0);
  if (spins_long)
    kmp_set_blocktime(USUAL_SPIN_MS);
  __atomic_load_n(&team.ended, __ATOMIC_ACQUIRE);
  set_floats((struct floats){floats.mode, team.flags});
  *__errno_location() = team.error ? team.error : error;
}
