// Lets a nest find out, for each class of sizes, whether its new loops beat the original ones.
//
// Both give the same bits, so a wrong choice only costs time. Hence nothing here takes a lock: threads,
// signal handlers and forked children may overwrite each other's notes. It uses no floating point.
//
// The new loops are timed twice, since the first call finds its data cold. Then the program waits, for
// as many calls as make a try of the original worth its risk. After that the loser is tried again only
// when that costs a hundredth of the time since the last try.
#include "runtime.h"

#define GET(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define SET(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

enum { NEW, ORIGINAL };
// As in clock.rs.
enum { CLASSES = 16 };
enum { FIRST_TRIALS = 2, MAX_TRIALS = 7, PATIENCE = 100, LEAST_WAIT = 4, SHORT_CYCLES = 1000000 };
static const u32 FOR_EVER = -1;
// Times are in 1024ths of the least that the original should take, so sizes within a class compare.
enum { UNIT = 1024 };

typedef struct {
  u32 key;
  // How many calls the winner still gets before the next one is timed.
  u32 wait;
  u32 winner;
  u32 trials;
  // The best time of each version; zero if it has none.
  u64 best[2];
} Class;

// On the stack of the nest's function. Its class is null unless this call is timed.
typedef struct {
  Class *class;
  u64 version, start, least, most;
} Ticket;

// Gives whether the original loops are to run.
u32 choose_version(Class *classes, u32 key, Ticket *ticket) {
  for (u32 probe = 0; probe < CLASSES; probe++) {
    Class *class = &classes[((key >> 28) + probe) % CLASSES];
    u32 owner = GET(class->key);
    if (__builtin_expect(owner != key, 0)) {
      if (owner)
        continue;
      SET(class->key, key);
    }
    u32 wait = GET(class->wait), winner = GET(class->winner);
    if (__builtin_expect(wait == FOR_EVER, 1))
      return winner;
    if (wait) {
      SET(class->wait, wait - 1);
      return winner;
    }
    // From the third trial on, the loser and the winner take turns.
    u32 trials = GET(class->trials);
    ticket->class = class;
    return ticket->version = trials < FIRST_TRIALS ? NEW : winner ^ (~trials & 1);
  }
  return NEW;
}

// The original should take between so many cycles.
void start_trial(Ticket *ticket, u64 least, u64 most) {
  ticket->least = least + 1;
  ticket->most = most;
  ticket->start = __builtin_readcyclecounter();
}

static inline u64 excess(u64 a, u64 b) { return a > b ? a - b : 0; }

static inline u64 in_units(u64 cycles, u64 least) {
  return (cycles >> 52 ? cycles / least * UNIT : cycles * UNIT / least) + 1;
}

// The calls after which waiting longer risks more than a try of the original does.
static inline u64 first_wait(u64 time, u64 most) {
  u64 loss = excess(time, UNIT), share = time / PATIENCE + 1;
  return excess(most, time) / (loss > share ? loss : share);
}

__attribute__((preserve_most)) void end_trial(Ticket *ticket) {
  Class *class = ticket->class;
  if (!class)
    return;
  u64 time = in_units(__builtin_readcyclecounter() - ticket->start, ticket->least);
  ticket->class = 0;
  u64 best[2] = {GET(class->best[NEW]), GET(class->best[ORIGINAL])}, version = ticket->version;
  int is_first_original = version == ORIGINAL && !best[ORIGINAL];
  if (!best[version] || time < best[version])
    SET(class->best[version], best[version] = time);
  // The first run of the original finds its code cold, which a short nest must not be judged by.
  if (is_first_original && best[NEW] * ticket->least / UNIT < SHORT_CYCLES)
    return;
  u32 trials = GET(class->trials) + 1, winner = best[ORIGINAL] && best[ORIGINAL] < best[NEW];
  u64 wait = 0;
  if (trials == FIRST_TRIALS)
    wait = first_wait(best[NEW], in_units(ticket->most, ticket->least));
  else if (trials >= MAX_TRIALS || best[ORIGINAL] / 2 > best[NEW])
    wait = FOR_EVER;
  else if (trials > FIRST_TRIALS && trials % 2)
    wait = LEAST_WAIT + excess(best[!winner], best[winner]) / (best[winner] / PATIENCE + 1);
  SET(class->winner, winner);
  SET(class->trials, trials);
  SET(class->wait, wait < FOR_EVER ? (u32)wait : FOR_EVER);
}

u32 choose_at_random(void) { return __builtin_readcyclecounter() * 0x9e3779b97f4a7c15 >> 63; }
