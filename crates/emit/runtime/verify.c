// The log with which `--verify` compares the two versions of a nest. For 64 bits only.
//
// While the original loops run, the log keeps the old contents of each byte that they store to. It
// then exchanges those with what the memory holds. So the new loops start from the same data, and
// the log has the results that they must reach.
#include "runtime.h"

void *malloc(u64 bytes);
void free(void *block);
_Noreturn void abort(void);

enum {
  LINE = 64,
  // For 512 MiB of cells. The log then takes a little over twice that.
  MAX_LINES = 1 << 23,
  FIRST_LINES = 8,
  MAX_SUBSCRIPTS = 12,
};

// A tag is a byte that tells what was stored: the array's number, whether the cell is a
// floating-point number, and the binary logarithm of its size. `memory/log.rs` makes them.
enum { ARRAY = 0x1f, ANY_ARRAY = ARRAY, FLOAT = 0x20, SIZE_SHIFT = 6 };

// An aligned piece of memory of which the original writes something.
struct line {
  u8 *start;
  // The line that comes next in its bucket, counted from one.
  u64 next;
  // Zero for a byte that is not written.
  u8 tags[LINE];
  u8 bytes[LINE];
};

// The best name so far for the cell that differs.
struct name {
  const char *array;
  u64 distance;
  i64 subscripts[MAX_SUBSCRIPTS], count, extra_bytes;
};

// `memory/log.rs` has its size.
struct log {
  u32 is_open, is_full;
  volatile int *error;
  // In the order of their first stores, and followed by as many buckets as there is room for lines.
  struct line *lines, *latest;
  u64 count, room;
  // The cell that differs, and whether that is because only the new loops store to it.
  u8 *cell;
  u32 tag, is_stray;
  struct name name;
};
_Static_assert(sizeof(struct log) == 24 * 8, "the size that code generation allows for");

static inline u64 place_in_line(const u8 *byte) { return (u64)byte % LINE; }

// Neighbouring lines get neighbouring buckets, so a sweep over an array stays in the cache.
static inline u32 *bucket(const struct log *log, const u8 *start) {
  u64 number = (u64)start / LINE;
  number += (number >> 8) * 0x9e3779b97f4a7c15 >> 32;
  return (u32 *)(log->lines + log->room) + (number & (log->room - 1));
}

static inline struct line *find(const struct log *log, const u8 *start) {
  u64 next = log->room ? *bucket(log, start) : 0;
  while (next && log->lines[next - 1].start != start)
    next = log->lines[next - 1].next;
  return next ? &log->lines[next - 1] : 0;
}

static inline void enter(struct log *log, u64 position) {
  u32 *first = bucket(log, log->lines[position].start);
  log->lines[position].next = *first;
  *first = position + 1;
}

static void move_to(struct log *log, struct line *lines, u64 room) {
  if (log->lines)
    __builtin_memcpy(lines, log->lines, log->count * sizeof *lines);
  free(log->lines);
  log->lines = lines;
  log->room = room;
  __builtin_memset(lines + room, 0, room * sizeof(u32));
  for (u64 position = 0; position < log->count; position++)
    enter(log, position);
}

static void grow(struct log *log) {
  int error = *log->error;
  u64 room = log->room ? 4 * log->room : FIRST_LINES;
  struct line *lines = room > MAX_LINES ? 0 : malloc(room * (sizeof *lines + sizeof(u32)));
  if (lines)
    move_to(log, lines, room);
  log->is_full = !lines;
  *log->error = error;
}

// Null once the log is full.
static struct line *find_or_add(struct log *log, u8 *start) {
  struct line *line = find(log, start);
  if (line)
    return line;
  if (log->count == log->room && !log->is_full)
    grow(log);
  if (log->is_full)
    return 0;
  line = &log->lines[log->count];
  line->start = start;
  __builtin_memset(line->tags, 0, LINE);
  enter(log, log->count++);
  return line;
}

void prepare_log(struct log *log) { log->is_open = 0; }

void open_log(struct log *log, volatile int *error) {
  *log = (struct log){.is_open = 1, .error = error};
}

u32 is_open(const struct log *log) { return log->is_open; }

void close_log(struct log *log) {
  int error = *log->error;
  free(log->lines);
  *log->error = error;
  log->is_open = 0;
}

// The original is about to store to these bytes.
void note(struct log *log, u8 *next, u64 count, u32 tag) {
  while (log->is_open && count > 0) {
    u64 first = place_in_line(next), end = least(first + count, LINE);
    struct line *line = log->latest;
    if (!line || line->start != next - first)
      line = log->latest = find_or_add(log, next - first);
    if (!line)
      return;
    for (u64 byte = first; byte < end; byte++)
      if (!line->tags[byte]) {
        line->tags[byte] = tag;
        line->bytes[byte] = line->start[byte];
      }
    next += end - first;
    count -= end - first;
  }
}

// Touches no other byte, since that may be another thread's. Gives whether the log is complete.
u32 exchange(struct log *log) {
  for (struct line *line = log->lines; !log->is_full && line < log->lines + log->count; line++)
    for (u64 byte = 0; byte < LINE; byte++)
      if (line->tags[byte]) {
        u8 kept = line->bytes[byte];
        line->bytes[byte] = line->start[byte];
        line->start[byte] = kept;
      }
  return !log->is_full;
}

// The new loops are about to store to these cells, of which idle lanes have none. Any thread may
// call it, as the lines no longer change.
void expect(struct log *log, u8 *const *cells, u64 lanes, u64 size, u32 tag) {
  const struct line *line = 0;
  for (u64 lane = 0; lane < lanes; lane++)
    for (u64 offset = 0; cells[lane] && offset < size; offset += size > 1 ? size - 1 : 1) {
      const u8 *byte = cells[lane] + offset, *start = byte - place_in_line(byte);
      line = line && line->start == start ? line : find(log, start);
      if (line && line->tags[byte - start])
        continue;
      if (!__atomic_exchange_n(&log->is_stray, 1, __ATOMIC_RELAXED)) {
        log->cell = cells[lane];
        log->tag = tag;
      }
    }
}

static inline u64 size_of(u32 tag) { return 1 << (tag >> SIZE_SHIFT); }

// What the original and the new loops have left in the cell.
struct values {
  u64 original, new;
};

static struct values values_of(const struct line *line, u64 first, u64 size) {
  struct values values = {0, 0};
  for (u64 byte = first; byte < first + size; byte++)
    if (line->tags[byte]) {
      ((u8 *)&values.original)[byte - first] = line->bytes[byte];
      ((u8 *)&values.new)[byte - first] = line->start[byte];
    }
  return values;
}

// LLVM leaves open which NaN an operation gives, and for some operations which zero.
static int are_alike(struct values values, u64 size, u32 is_zero_open) {
  u64 magnitude = ~0ull >> (65 - 8 * size);
  u64 infinity = size == 8 ? 0x7ffull << 52 : size == 4 ? 0xffull << 23 : 0x1full << 10;
  u64 original = values.original & magnitude, new = values.new & magnitude;
  return (original > infinity && new > infinity) || (is_zero_open && !original && !new);
}

u32 find_difference(struct log *log, u32 is_zero_open) {
  for (struct line *line = log->lines; line < log->lines + log->count; line++)
    for (u64 byte = 0; byte < LINE; byte++) {
      u32 tag = line->tags[byte];
      if (!tag || line->bytes[byte] == line->start[byte])
        continue;
      u64 size = size_of(tag), first = byte - byte % size;
      if (!(tag & FLOAT) || !are_alike(values_of(line, first, size), size, is_zero_open)) {
        log->cell = line->start + first;
        log->tag = tag;
        log->is_stray = 0;
        return 1;
      }
    }
  return log->is_stray;
}

// Names the cell after this array or row, unless one that starts closer before it is known. The
// `rows` subscripts that lead here are followed by the strides of the others, in bytes.
void offer_name(struct log *log, u32 array, const char *text, const u8 *start, const i64 *numbers,
                i64 rows, i64 count) {
  i64 offset = log->cell - start;
  u64 distance = offset < 0 ? (1ull << 62) - offset : (u64)offset;
  u32 wanted = log->tag & ARRAY;
  if ((wanted != array && wanted != ANY_ARRAY) || (log->name.array && log->name.distance <= distance))
    return;
  log->name = (struct name){text, distance, {}, least(count, MAX_SUBSCRIPTS), 0};
  for (i64 next = 0; next < log->name.count; next++) {
    i64 number = numbers[next], subscript = next < rows ? number : number ? offset / number : 0;
    offset -= next < rows ? 0 : subscript * number;
    log->name.subscripts[next] = subscript;
  }
  log->name.extra_bytes = offset;
}

static void print_value(const char *before, u64 bits, u32 tag) {
  union {
    u64 bits;
    double eight;
    float four;
    int whole;
    short half;
    u8 byte;
  } value = {bits};
  u64 size = size_of(tag);
  if (tag & FLOAT && size >= 4)
    dprintf(STANDARD_ERROR, "%s%.*g", before, size == 8 ? 17 : 9, size == 8 ? value.eight : value.four);
  else
    dprintf(STANDARD_ERROR, "%s%lld", before,
            size == 8 ? (i64)bits : size == 4 ? value.whole : size == 2 ? value.half : value.byte);
}

void report_difference(const struct log *log, const char *nest) {
  const struct name *name = &log->name;
  dprintf(STANDARD_ERROR, "polly-jscop: %s: the two versions differ in %s", nest,
          name->array ? name->array : "an array");
  for (i64 next = 0; next < name->count; next++)
    dprintf(STANDARD_ERROR, next ? "[%lld]" : " at [%lld]", name->subscripts[next]);
  if (name->extra_bytes)
    dprintf(STANDARD_ERROR, " and %lld bytes on", name->extra_bytes);
  if (log->is_stray) {
    dprintf(STANDARD_ERROR, ": only the new loops store to it\n");
  } else {
    u64 first = place_in_line(log->cell);
    struct values values = values_of(find(log, log->cell - first), first, size_of(log->tag));
    print_value(": the original loops give ", values.original, log->tag);
    print_value(", and the new ones ", values.new, log->tag);
    dprintf(STANDARD_ERROR, "\n");
  }
  abort();
}
