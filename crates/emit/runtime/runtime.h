// What the routines that new code carries with it have in common.
//
// The build compiles each file to bitcode, and a copy of that goes into the user's module, so objects
// need no library of ours. One bitcode serves several targets: there are no headers, and only types
// whose sizes are the same everywhere. A file that keeps pointers in memory is for 64 bits only.

typedef long long i64;
typedef unsigned long long u64;
typedef unsigned u32;
typedef unsigned char u8;

enum { STANDARD_ERROR = 2 };
int dprintf(int file, const char *format, ...);

static inline i64 least(i64 a, i64 b) { return a < b ? a : b; }

// For the few instructions in which a thread changes a record that others share.
static inline void lock(u32 *flag) {
  while (__atomic_exchange_n(flag, 1, __ATOMIC_ACQUIRE))
    ;
}

static inline void unlock(u32 *flag) { __atomic_store_n(flag, 0, __ATOMIC_RELEASE); }
