//! Deals the iterations of a loop out to a team of the OpenMP runtime.
//!
//! The loop is cut into one range for each thread, and each range into chunks. A thread takes the
//! chunks of its own range, so a loop that runs again finds its data in the same cache. Then it
//! helps with the other ranges, which evens out triangles, slow cores and threads that never came.

use std::collections::HashMap;
use std::ffi::CStr;

use itertools::Itertools;
use jscop_llvm::{Builder, Opcode, Outlined, Predicate, Value};

use crate::arithmetic::Arithmetic;
use crate::environment::{Errno, FloatMode};
use crate::flow::Flow;

/// `(function, argument, threads, flags)`: has each thread, the caller among them, call the function.
const PARALLEL: &CStr = c"GOMP_parallel";
const MAX_THREADS: &CStr = c"omp_get_max_threads";
const IN_PARALLEL: &CStr = c"omp_in_parallel";
const THREAD_NUMBER: &CStr = c"omp_get_thread_num";
/// Both libomp and libgomp export these.
pub(crate) const RUNTIME: [&CStr; 4] = [PARALLEL, MAX_THREADS, IN_PARALLEL, THREAD_NUMBER];

/// In a larger team, several threads start on one range.
const MAX_RANGES: i128 = 16;
/// With so many, threads end at nearly the same time.
pub(crate) const CHUNKS_PER_THREAD: i128 = 32;
const CACHE_LINE: i128 = 64;
const WORD: u32 = 8;

/// The first words of the frame that the team shares. The values that it needs follow.
///
/// The runtime orders the threads' accesses already, but ThreadSanitizer cannot see into it.
#[derive(Clone, Copy)]
enum Header {
    Started,
    Ended,
    Errno,
}
const HEADER_WORDS: u64 = 3;

/// What `OMP_NUM_THREADS` allows, or 1 within a parallel region of the program's own.
pub(crate) fn available_threads(builder: &Builder) -> Value {
    let (int, long) = (builder.function().integer(32), builder.function().integer(64));
    let [most, is_nested] = Errno::preserved(builder, || {
        [MAX_THREADS, IN_PARALLEL].map(|name| builder.call(name, int, &[], 0))
    });
    let is_free = builder.compare(Predicate::EQ, is_nested, int.zero());
    builder.resize(builder.select(is_free, most, int.constant(1)), long)
}

/// Room for how much of each range is taken. One loop uses it at a time.
pub(crate) fn counters(builder: &Builder) -> Value {
    let bytes = builder.function().integer(8).array((MAX_RANGES * CACHE_LINE) as u64);
    builder.stack_slot(bytes, WORD)
}

/// `total` divided by `parts` and rounded up.
pub(crate) fn share(arithmetic: &Arithmetic, total: Value, parts: Value) -> Value {
    let builder = arithmetic.builder;
    let spare = builder.binary(Opcode::Sub, parts, arithmetic.integer.constant(1));
    builder.binary(Opcode::UDiv, builder.binary(Opcode::Add, total, spare), parts)
}

/// What tells a loop's function to run the iterations from `first` to `limit`, and of the loop
/// inside them one `slice` in `slices`, as thread `seat` with `size` threads to spare.
#[derive(Clone, Copy)]
pub(crate) struct Inputs {
    pub first: Value,
    pub limit: Value,
    pub slice: Value,
    pub slices: Value,
    pub size: Value,
    pub seat: Value,
}

pub(crate) struct Fork<'a> {
    pub arithmetic: &'a Arithmetic<'a>,
    pub body: &'a Outlined,
    /// As they are for running the whole loop.
    pub inputs: Inputs,
    pub step: i128,
    /// The number of slices in all, and in one iteration. If there are several in an iteration,
    /// there are so few in all that a chunk has one.
    pub pieces: Value,
    pub cuts: Value,
    pub float_mode: FloatMode,
    pub counters: Value,
}

impl Fork<'_> {
    pub fn emit(&self) {
        let (builder, function) = (self.arithmetic.builder, self.arithmetic.builder.function());
        let (long, int) = (self.arithmetic.integer, function.integer(32));
        let mode = self.float_mode.get(builder);
        let own =
            [self.inputs.first, self.inputs.size, self.pieces, self.cuts, self.counters, mode];
        let (mut fields, mut words) = (Vec::new(), HEADER_WORDS);
        for value in self.body.inputs.iter().copied().chain(own).unique() {
            fields.push((value, words));
            words += u64::from(function.bytes_of(value.ty()).div_ceil(WORD));
        }
        let frame = builder.stack_slot(long.array(words), WORD);
        let header = (0..HEADER_WORDS).map(|word| (long.zero(), word));
        for (value, word) in header.chain(fields.iter().copied()) {
            builder.store(value, self.word(frame, word), WORD, None);
        }
        for range in 0..MAX_RANGES {
            let counter = self.counter(self.counters, long.constant(range));
            builder.store(long.zero(), counter, WORD, None);
        }

        let part = builder.begin_part();
        self.worker(frame, &fields, mode);
        let worker = builder.outline(part, "thread", function.void());
        assert_eq!(worker.inputs, [frame], "the runtime passes one argument");

        let errno = Errno::new(builder);
        let before = errno.get();
        builder.release(self.word(frame, Header::Started as u64), long.constant(1));
        let arguments =
            [worker.function.address(), frame, builder.resize(self.inputs.size, int), int.zero()];
        builder.call(PARALLEL, function.void(), &arguments, arguments.len());
        builder.acquire(long, self.word(frame, Header::Ended as u64));
        let raised = builder.load(int, self.word(frame, Header::Errno as u64), WORD, None);
        let is_quiet = builder.compare(Predicate::EQ, raised, int.zero());
        errno.set(builder.select(is_quiet, before, raised));
    }

    fn word(&self, frame: Value, position: u64) -> Value {
        let long = self.arithmetic.integer;
        self.arithmetic.builder.offset(long, frame, long.constant(position.into()))
    }

    fn counter(&self, counters: Value, range: Value) -> Value {
        let builder = self.arithmetic.builder;
        builder.offset(builder.function().integer(8).array(CACHE_LINE as u64), counters, range)
    }

    /// What each thread does. It rounds as the caller does, and hands its `errno` back.
    fn worker(&self, frame: Value, fields: &[(Value, u64)], callers_mode: Value) {
        let builder = self.arithmetic.builder;
        let (long, int) = (self.arithmetic.integer, builder.function().integer(32));
        builder.acquire(long, self.word(frame, Header::Started as u64));
        let load = |(value, word): &(Value, u64)| {
            (*value, builder.load(value.ty(), self.word(frame, *word), WORD, None))
        };
        let passed: HashMap<_, _> = fields.iter().map(load).collect();
        let seat = builder.resize(builder.call(THREAD_NUMBER, int, &[], 0), long);
        let (errno, own_mode) = (Errno::new(builder), self.float_mode.get(builder));
        errno.set(int.zero());
        self.float_mode.set(builder, passed[&callers_mode]);

        self.take_chunks(&passed, seat);

        // The caller keeps the exception flags that it has raised.
        let is_caller = builder.compare(Predicate::EQ, seat, long.zero());
        let mode = builder.select(is_caller, self.float_mode.get(builder), own_mode);
        self.float_mode.set(builder, mode);
        let raised = errno.get();
        Flow(builder).when(builder.compare(Predicate::NE, raised, int.zero()), || {
            builder.exchange(self.word(frame, Header::Errno as u64), raised);
        });
        builder.release(self.word(frame, Header::Ended as u64), long.constant(1));
        builder.leave(None);
    }

    fn take_chunks(&self, passed: &HashMap<Value, Value>, seat: Value) {
        let builder = self.arithmetic.builder;
        let constant = |value| self.arithmetic.integer.constant(value);
        let add = |a, b| builder.binary(Opcode::Add, a, b);
        let times = |a, b| builder.binary(Opcode::Mul, a, b);
        let least = |a, b| self.arithmetic.apply("llvm.smin", a, b);
        let inputs = self.inputs;
        let [first, size, pieces, counters] =
            [inputs.first, inputs.size, self.pieces, self.counters].map(|value| passed[&value]);
        let cuts = if self.cuts.is_constant() { self.cuts } else { passed[&self.cuts] };
        let cut_into = |parts| share(self.arithmetic, pieces, parts);
        let ranges = least(size, constant(MAX_RANGES));
        let (length, chunk) =
            (cut_into(ranges), cut_into(times(size, constant(CHUNKS_PER_THREAD))));

        let before = builder.block();
        let [take, work, move_on, done] =
            [c"jscop.take", c"jscop.work", c"jscop.help", c"jscop.done"]
                .map(|name| builder.new_block(name));
        builder.jump(take);
        builder.move_to(take);
        let finished = builder.phi(constant(0), before);
        let range = builder.binary(Opcode::URem, add(seat, finished), ranges);
        let base = times(range, length);
        let start = add(base, builder.fetch_add(self.counter(counters, range), chunk));
        let end = least(least(add(start, chunk), add(base, length)), pieces);
        builder.branch(builder.compare(Predicate::SLT, start, end), work, move_on);

        builder.move_to(work);
        let counter_at = |piece| {
            add(first, times(builder.binary(Opcode::UDiv, piece, cuts), constant(self.step)))
        };
        let own = HashMap::from([
            (inputs.first, counter_at(start)),
            (inputs.limit, counter_at(add(end, constant(-1)))),
            (inputs.slice, builder.binary(Opcode::URem, start, cuts)),
            (inputs.slices, cuts),
            (inputs.size, constant(1)),
            (inputs.seat, seat),
        ]);
        builder.call_outlined(self.body, |input| *own.get(&input).unwrap_or(&passed[&input]));
        finished.add_incoming(finished, work);
        builder.jump(take);

        builder.move_to(move_on);
        let next = add(finished, constant(1));
        finished.add_incoming(next, move_on);
        builder.branch(builder.compare(Predicate::SLT, next, ranges), take, done);
        builder.move_to(done);
    }
}
