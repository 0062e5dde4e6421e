//! Decides when parallel loops run on several threads.
//!
//! Each becomes a function that runs some of its iterations. If it does not pay to start the team,
//! the thread at hand calls that function once for them all, and the parallel loops inside get
//! their turn. So there is one copy of the code, and never a team within a team.
//!
//! A loop with few iterations and nothing in it but another parallel loop, as tiles of tiles are,
//! is dealt out in slices of that inner loop. A `reduce` loop is dealt out in its `chunks`.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use jscop_detect::{Body, Region, Term, is_known_helper};
use jscop_expr::{Expr, Var};
use jscop_llvm::{Function, Opcode, Predicate, Value};
use jscop_loops::{Loop, Node, Place, Program, Register};
use jscop_model::Mark;

use crate::arithmetic::Arithmetic;
use crate::chunks::{Chunks, Operator};
use crate::flow::Flow;
use crate::fork::{self, Fork, Inputs};
use crate::platform;
use crate::runtime::Runtime;
use crate::storage::Storage;
use crate::workload::{Workload, trips};

/// A long slice has a multiple of this many iterations, so that its vectors stay aligned.
const SLICE_UNIT: i128 = 64;

/// What is known of a region's threads when it is compiled.
pub(crate) struct Plan<'a> {
    pub region: &'a Region,
    pub program: &'a Program,
    /// The region's instructions that the new code must use a copy of.
    pub copies: &'a HashMap<Value, Value>,
    /// For each of the region's statements, an operation that ties it to the program's own thread.
    pub tied: &'a [Option<Value>],
    /// Whether to use threads however little work there is.
    pub force: bool,
}

/// For each statement, an operation that might give another value on another thread.
pub(crate) fn ties(function: Function, region: &Region) -> Vec<Option<Value>> {
    let is_tied = |operation: &Value| {
        let is_helper = operation.opcode() == Some(Opcode::Call) && is_known_helper(*operation);
        !is_helper && !function.is_alike_on_any_thread(*operation)
    };
    let tie = |body: &Body| body.terms.iter().filter_map(Term::operation).find(is_tied);
    region.bodies.iter().map(tie).collect()
}

impl Plan<'_> {
    /// The arrays that a thread needs a copy of to run iterations of the loop. `None` if the loop
    /// must run in sequence.
    pub fn private_to(&self, inner: &Loop) -> Option<Vec<usize>> {
        if inner.mark != Some(Mark::Parallel) && self.totals(inner).is_none() {
            return None;
        }
        let runs = inner.body.instances().into_iter();
        if runs
            .filter_map(|run| self.program.origins[run.statement])
            .any(|at| self.tied[at].is_some())
        {
            return None;
        }
        let (mut private, all_users) = (Vec::new(), users(&self.program.body));
        for (array, own_users) in users(&inner.body) {
            let scopes = &self.program.private_depths[array];
            if scopes.iter().any(|depth| *depth > inner.depth) {
                // The size of the program's own memory is not known, so it cannot be copied.
                if self.is_in_program(array)
                    || scopes.iter().any(|depth| *depth <= inner.depth)
                    // A value might pass from a thread's copy to a statement outside the loop.
                    || own_users != all_users[&array]
                {
                    return None;
                }
                private.push(array);
            }
        }
        Some(private)
    }

    /// The arrays that a `reduce` loop accumulates in. `None` for any other loop, and if its
    /// chunks cannot have copies of them.
    pub fn totals(&self, inner: &Loop) -> Option<Vec<(usize, Operator)>> {
        let total = |array: usize| {
            let own = self.program.accumulations[array].as_ref()?;
            let operator = Operator::named(&own.operator).filter(|_| !self.is_in_program(array));
            (own.depth == inner.depth).then(|| Some((array, operator?)))
        };
        let is_reducing = inner.mark == Some(Mark::Reduce);
        is_reducing.then(|| {
            written_in(&inner.body, self.program).into_iter().filter_map(total).collect()
        })?
    }

    /// Whether the array is in the program's own memory.
    pub fn is_in_program(&self, array: usize) -> bool {
        let own = self.region.storage.get(&self.program.arrays[array].name);
        own.is_some_and(|own| own.layout.is_some())
    }

    /// The parallel loop that is all there is inside this one.
    pub fn only_loop_in<'n>(&self, outer: &'n Loop) -> Option<&'n Loop> {
        let mut node = &outer.body;
        loop {
            match node {
                Node::For(inner) if [outer.mark, inner.mark].contains(&Some(Mark::Reduce)) => {
                    return None;
                }
                Node::For(inner) => return self.private_to(inner).map(|_| &**inner),
                Node::Hold { .. } => return None,
                _ => {}
            }
            let children = node.children().into_iter();
            node = children.filter(|child| !child.instances().is_empty()).exactly_one().ok()?;
        }
    }

    /// The private arrays of all loops in `node` that can run on threads, if there is any such loop.
    pub fn private_arrays(&self, node: &Node) -> Option<Vec<usize>> {
        let own = if let Node::For(inner) = node { self.private_to(inner) } else { None };
        let inside = node.children().into_iter().filter_map(|child| self.private_arrays(child));
        own.into_iter().chain(inside).reduce(|all, some| [all, some].concat())
    }
}

/// Each statement in `node`, with the array of each of its accesses.
fn accesses(node: &Node, held: &[Register]) -> Vec<(usize, Vec<usize>)> {
    let array = |place: &Place| match place {
        Place::Memory(cell) => cell.array,
        Place::Register { index, .. } => held[*index].cell.array,
        Place::Somewhere(array) => *array,
    };
    match node {
        Node::Hold { registers, body } => accesses(body, registers),
        Node::Run(run) => vec![(run.statement, run.places.iter().map(array).collect())],
        _ => node.children().into_iter().flat_map(|child| accesses(child, held)).collect(),
    }
}

/// The statements in `node` that use each array.
fn users(node: &Node) -> BTreeMap<usize, BTreeSet<usize>> {
    let mut found = BTreeMap::<_, BTreeSet<_>>::new();
    for (statement, arrays) in accesses(node, &[]) {
        for array in arrays {
            found.entry(array).or_default().insert(statement);
        }
    }
    found
}

fn written_in(node: &Node, program: &Program) -> Vec<usize> {
    let written = |(statement, arrays): (usize, Vec<usize>)| {
        let accesses = arrays.into_iter().zip(&program.writes[statement]);
        accesses.filter(|(_, writes)| **writes).map(|(array, _)| array)
    };
    accesses(node, &[]).into_iter().flat_map(written).unique().collect()
}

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
        crate::link::allow_vectors(body.function, self.plan.region, &inner.body);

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
