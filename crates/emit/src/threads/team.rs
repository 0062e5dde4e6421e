//! Decides when parallel loops run on several threads.
//!
//! Each becomes a function that runs some of its iterations. If it does not pay to start the team,
//! the thread at hand calls that function once for them all, and the parallel loops inside get
//! their turn. So there is one copy of the code, and never a team within a team.
//!
//! A loop with few iterations and nothing in it but another parallel loop, as tiles of tiles are,
//! is dealt out in slices of that inner loop. A `reduce` loop is dealt out in its `chunks`.

use jscop_expr::{Expr, Var};
use jscop_llvm::{Opcode, Predicate, Value};
use jscop_loops::Loop;
use jscop_model::Mark;

use crate::ir::arithmetic::Arithmetic;
use crate::ir::flow::Flow;
use crate::ir::vectors::allow_vectors;
use crate::memory::storage::Storage;
use crate::target::platform;
use crate::target::runtime::Runtime;
use crate::threads::chunks::Chunks;
use crate::threads::fork::{self, Fork, Inputs};
use crate::threads::plan::{Plan, written_in};
use crate::threads::workload::{Workload, trips};

/// A long slice has a multiple of this many iterations, so that its vectors stay aligned.
const SLICE_UNIT: i128 = 64;

/// The threads, as the code at hand sees them.
#[derive(Clone, Copy)]
pub(crate) struct Team<'a> {
    pub plan: &'a Plan<'a>,
    /// How many threads a loop here may use; 1 while a loop further out has them.
    pub size: Value,
    /// The number of the thread at hand, which selects its private storage.
    pub thread: Value,
    /// Of the next loop, if it is cut into slices: the number of the one to run, and how many there are.
    slice: Option<[Value; 2]>,
}

impl<'a> Team<'a> {
    /// Asks the runtime for its number of threads only if the sizes make two pay.
    pub fn new(arithmetic: &Arithmetic<'a>, plan: &'a Plan<'a>) -> Result<Self, String> {
        let (builder, function) = (arithmetic.builder, arithmetic.builder.function());
        platform::check_threads(function)?;
        let constant = |value| arithmetic.integer.constant(value);
        let flow = Flow(builder);
        let size = flow.variable(constant(1));
        if plan.force {
            size.set(Runtime::Team.call(builder, "available_threads", &[]));
        } else {
            let workload = Workload { arithmetic: arithmetic.clone(), plan, team: constant(2) };
            let cycles = workload.of(&plan.program.body);
            let saving = builder.binary(Opcode::Sub, cycles.alone, cycles.shared);
            let pays = builder.compare(Predicate::SGT, saving, constant(0));
            flow.when(pays, || {
                let saved = function.new_global(constant(0));
                size.set(Runtime::Team.call(builder, "worthwhile_threads", &[saved, saving]));
            });
        }
        Ok(Self { plan, size: size.get(), thread: constant(0), slice: None })
    }

    /// Runs the loop. `iterations` emits those between two ends, for a thread with that storage.
    pub fn run(
        &self,
        arithmetic: &Arithmetic<'a>,
        storage: &Storage,
        inner: &Loop,
        iterations: impl FnOnce([Value; 2], &Storage, Self),
    ) {
        let builder = arithmetic.builder;
        let constant = |value| arithmetic.integer.constant(value);
        let private = self.plan.private_to(inner).expect("the loop can run on threads");
        let written = written_in(&inner.body, self.plan.program);
        let storage_at = |thread| storage.of_thread(arithmetic, &private, &written, thread);
        if let Some(slice) = self.slice {
            let ends = ends_of_slice(arithmetic, inner, slice);
            return iterations(ends, &storage_at(self.thread), Self { slice: None, ..*self });
        }
        let is_reducing = inner.mark == Some(Mark::Reduce);
        let chunks = is_reducing.then(|| Chunks::begin(arithmetic, storage, self.plan, inner));
        let ([first, limit, trips], step) = match &chunks {
            Some(Chunks { count, .. }) => {
                ([constant(0), builder.exact_add(*count, constant(-1)), *count], 1)
            }
            None => (
                [&inner.first, &inner.limit, &trips(inner)].map(|own| arithmetic.value(own)),
                inner.step,
            ),
        };
        // Each thread passes values of its own for these, so they must not be constants or shared.
        let [first, limit, size, thread, slice, slices] =
            [first, limit, self.size, self.thread, constant(0), constant(1)]
                .map(|value| builder.freeze(value));
        let sliced = self.plan.only_loop_in(inner);
        let part = builder.begin_part();
        let team = Self { size, thread, slice: sliced.map(|_| [slice, slices]), ..*self };
        match &chunks {
            Some(chunks) => chunks.run([first, limit], &storage_at(thread), |number, own| {
                iterations(ends_of_slice(arithmetic, inner, [number, chunks.count]), own, team);
            }),
            None => iterations([first, limit], &storage_at(thread), team),
        }
        builder.leave(None);
        builder.substitute(self.plan.copies);
        let body = builder.outline(part, "iterations", builder.function().void(), &[]);
        allow_vectors(body.function, self.plan.region, self.plan.program.machine, &inner.body);

        let cuts =
            sliced.map_or(constant(1), |sliced| self.slices(arithmetic, inner, trips, sliced));
        let pieces = builder.binary(Opcode::Mul, trips, cuts);
        let [together, alone, after] =
            [c"jscop.fork", c"jscop.alone", c"jscop.joined"].map(|name| builder.new_block(name));
        builder.branch(self.pays(arithmetic, inner, pieces), together, alone);
        builder.move_to(together);
        let inputs = Inputs { first, limit, size, thread, slice, slices };
        Fork { arithmetic, body: &body, inputs, step, pieces, cuts }.emit();
        builder.jump(after);
        builder.move_to(alone);
        builder.call_outlined(&body, |input| input);
        builder.jump(after);
        builder.move_to(after);
        chunks.inspect(Chunks::combine);
    }

    /// Into how many to cut `sliced`, the only loop in one of `count` iterations.
    fn slices(&self, arithmetic: &Arithmetic, outer: &Loop, count: Value, sliced: &Loop) -> Value {
        let (builder, one) = (arithmetic.builder, arithmetic.integer.constant(1));
        let at = |end: &Expr| trips(sliced).with(&Var::Dim(outer.depth), end);
        let longest = arithmetic.value(&at(&outer.first).maximum(at(&outer.limit)));
        let per_thread = arithmetic.integer.constant(fork::CHUNKS_PER_THREAD);
        let wanted = builder.binary(Opcode::Mul, self.size, per_thread);
        let enough =
            builder.binary(Opcode::UDiv, wanted, arithmetic.apply("llvm.smax", count, one));
        arithmetic.apply("llvm.smax", arithmetic.apply("llvm.smin", enough, longest), one)
    }

    fn pays(&self, arithmetic: &Arithmetic<'a>, inner: &Loop, pieces: Value) -> Value {
        let builder = arithmetic.builder;
        let fewer = arithmetic.apply("llvm.smin", pieces, self.size);
        let can_share = builder.compare(Predicate::SGT, fewer, arithmetic.integer.constant(1));
        if self.plan.force {
            return can_share;
        }
        Flow(builder).both(can_share, || {
            let workload =
                Workload { arithmetic: arithmetic.clone(), plan: self.plan, team: self.size };
            workload.should_fork(inner)
        })
    }
}

fn ends_of_slice(arithmetic: &Arithmetic, inner: &Loop, [slice, slices]: [Value; 2]) -> [Value; 2] {
    let builder = arithmetic.builder;
    let constant = |value| arithmetic.integer.constant(value);
    let (add, times) =
        (|a, b| builder.binary(Opcode::Add, a, b), |a, b| builder.binary(Opcode::Mul, a, b));
    let trips = fork::share(arithmetic, arithmetic.value(&trips(inner)), slices);
    let rounded = times(fork::share(arithmetic, trips, constant(SLICE_UNIT)), constant(SLICE_UNIT));
    let is_long = builder.compare(Predicate::SGE, trips, constant(SLICE_UNIT * SLICE_UNIT));
    let length = times(builder.select(is_long, rounded, trips), constant(inner.step));
    let first = add(arithmetic.value(&inner.first), times(slice, length));
    let last = add(first, add(length, constant(-1)));
    [first, arithmetic.apply("llvm.smin", last, arithmetic.value(&inner.limit))]
}
