//! Cuts a `reduce` loop into chunks, each with partial results of its own.
//!
//! The number of chunks follows from the sizes alone, and the results are combined first to last.
//! So it makes no difference which thread runs a chunk, or whether there is a team at all.

use jscop_expr::Expr;
use jscop_llvm::{Builder, Opcode, Predicate, Value};
use jscop_loops::Loop;

use crate::arithmetic::Arithmetic;
use crate::flow::Flow;
use crate::storage::{Located, Storage};
use crate::threads::Plan;
use crate::workload::{Workload, trips};

pub(crate) const MAX_CHUNKS: i128 = 64;
/// The partial results of one array have no more cells between them.
const MAX_CELLS: i128 = 1 << 21;
/// A chunk has at least this much work, and more for each cell that it adds to the combining.
const CHUNK_CYCLES: i128 = 8_000;
const CYCLES_PER_CELL: i128 = 128;

const EXTREMES: [&str; 6] =
    ["llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax", "llvm.minnum", "llvm.maxnum"];

/// The layout of an array with a copy for each chunk, in elements. The first chunk has the array itself.
#[derive(Clone)]
pub(crate) struct Copies {
    length: Expr,
    pitch: Expr,
    pub room: Expr,
}

impl Copies {
    /// Each starts at a multiple of `unit`.
    pub fn new(length: Expr, unit: i128) -> Self {
        let pitch = (&length + (unit - 1)).floor_div(unit) * unit;
        let room = (&pitch * MAX_CHUNKS).minimum(MAX_CELLS.into()).maximum(pitch.clone());
        Self { length, pitch, room }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Operator {
    Instruction(Opcode),
    Extreme(&'static str),
}

impl Operator {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "add" => Self::Instruction(Opcode::Add),
            "mul" => Self::Instruction(Opcode::Mul),
            "and" => Self::Instruction(Opcode::And),
            "or" => Self::Instruction(Opcode::Or),
            "xor" => Self::Instruction(Opcode::Xor),
            "fadd" => Self::Instruction(Opcode::FAdd),
            "fmul" => Self::Instruction(Opcode::FMul),
            _ => Self::Extreme(
                EXTREMES.into_iter().find(|own| own.strip_prefix("llvm.") == Some(name))?,
            ),
        })
    }

    /// A value that makes no difference to a cell which holds `current` and then only gets updates.
    fn neutral(self, builder: &Builder, current: Value) -> Value {
        let (scalar, lanes) = current.ty().lanes();
        let one = builder.function().integer(8).constant(1);
        let neutral = match self {
            Self::Instruction(Opcode::Add | Opcode::FAdd | Opcode::Xor) => scalar.zero(),
            Self::Instruction(Opcode::Mul) => scalar.constant(1),
            Self::Instruction(Opcode::FMul) => builder.cast(Opcode::SIToFP, one, scalar),
            // The others may meet a value twice. An infinity would break the promise of `ninf`.
            _ => current,
        };
        builder.splat(neutral, lanes)
    }

    fn apply(self, builder: &Builder, a: Value, b: Value) -> Value {
        match self {
            Self::Instruction(opcode) => builder.binary(opcode, a, b),
            Self::Extreme(name) => builder.intrinsic(name, a.ty(), &[a, b]),
        }
    }
}

pub(crate) struct Chunks<'a> {
    arithmetic: &'a Arithmetic<'a>,
    storage: &'a Storage,
    /// The arrays that the loop accumulates in.
    totals: Vec<(usize, Operator)>,
    pub count: Value,
}

impl<'a> Chunks<'a> {
    /// Also sets the partial results to their starting values.
    pub fn begin(
        arithmetic: &'a Arithmetic<'a>,
        storage: &'a Storage,
        plan: &'a Plan<'a>,
        inner: &Loop,
    ) -> Self {
        let (builder, one) = (arithmetic.builder, arithmetic.integer.constant(1));
        let totals = plan.totals(inner).expect("the loop can run on threads");
        let quotient =
            |total, part: &Expr| builder.binary(Opcode::UDiv, total, arithmetic.value(part));
        let layouts = || totals.iter().map(|(array, _)| copies(&storage.arrays[*array]));
        let fitting = layouts().map(|own| quotient(arithmetic.value(&own.room), &own.pitch));
        let worthwhile = (!plan.force).then(|| {
            let workload = Workload { arithmetic: arithmetic.clone(), plan, team: one };
            let cells: Expr = layouts().map(|own| own.length.clone()).sum();
            quotient(workload.alone(inner), &(cells * CYCLES_PER_CELL + CHUNK_CYCLES))
        });
        let most = arithmetic.value(&trips(inner).minimum(MAX_CHUNKS.into()));
        let count =
            fitting.chain(worthwhile).fold(most, |a, b| arithmetic.apply("llvm.smin", a, b));
        let count = arithmetic.apply("llvm.smax", count, one);
        let chunks = Self { arithmetic, storage, totals, count };
        chunks.each_partial(|array, operator, total, partial| {
            store(builder, array, operator.neutral(builder, load(builder, array, total)), partial);
        });
        chunks
    }

    /// Runs the chunks from `first` to `last`. `chunk` gets the number and the storage of each.
    pub fn run(
        &self,
        [first, last]: [Value; 2],
        own: &Storage,
        chunk: impl FnOnce(Value, &Storage),
    ) {
        let builder = self.arithmetic.builder;
        self.count_up(
            first,
            builder.exact_add(last, self.arithmetic.integer.constant(1)),
            |number| {
                let (mut own, mut scalars) = (own.clone(), Vec::new());
                for (array, _) in &self.totals {
                    let array = &mut own.arrays[*array];
                    let home = self.copy(array, number);
                    array.start = home;
                    // In a slot of its own, a scalar becomes a register, and LLVM vectorizes its loop.
                    if array.strides.is_empty() {
                        array.start = builder.stack_slot(array.element, array.alignment);
                        store(builder, array, load(builder, array, home), array.start);
                        scalars.push((array.clone(), home));
                    }
                }
                chunk(number, &own);
                for (array, home) in scalars {
                    store(builder, &array, load(builder, &array, array.start), home);
                }
            },
        );
    }

    pub fn combine(&self) {
        let builder = self.arithmetic.builder;
        self.each_partial(|array, operator, total, partial| {
            let [so_far, more] = [total, partial].map(|cell| load(builder, array, cell));
            store(builder, array, operator.apply(builder, so_far, more), total);
        });
    }

    /// Gives each cell of each later chunk, after the same cell of the array itself.
    fn each_partial(&self, visit: impl Fn(&Located, Operator, Value, Value)) {
        let (builder, integer) = (self.arithmetic.builder, self.arithmetic.integer);
        for (array, operator) in &self.totals {
            let array = &self.storage.arrays[*array];
            self.count_up(integer.constant(1), self.count, |number| {
                let starts = [array.start, self.copy(array, number)];
                self.count_up(
                    integer.zero(),
                    self.arithmetic.value(&copies(array).length),
                    |index| {
                        let [total, partial] =
                            starts.map(|at| builder.offset(array.element, at, index));
                        visit(array, *operator, total, partial);
                    },
                );
            });
        }
    }

    fn copy(&self, array: &Located, number: Value) -> Value {
        let (builder, pitch) =
            (self.arithmetic.builder, self.arithmetic.value(&copies(array).pitch));
        builder.offset(array.element, array.start, builder.binary(Opcode::Mul, number, pitch))
    }

    /// LLVM leaves this loop as it is, so all chunks run one and the same code.
    fn count_up(&self, first: Value, end: Value, body: impl FnOnce(Value)) {
        let builder = self.arithmetic.builder;
        let counter = Flow(builder).variable(first);
        Flow(builder).repeat(
            || builder.compare(Predicate::SLT, counter.get(), end),
            || {
                body(counter.get());
                counter.set(builder.exact_add(counter.get(), self.arithmetic.integer.constant(1)));
            },
        );
    }
}

fn copies(array: &Located) -> &Copies {
    array.copies.as_ref().expect("an array that chunks accumulate in has copies")
}

fn load(builder: &Builder, array: &Located, cell: Value) -> Value {
    builder.load(array.element, cell, array.alignment, None)
}

fn store(builder: &Builder, array: &Located, value: Value, cell: Value) {
    builder.store(value, cell, array.alignment, None);
}
