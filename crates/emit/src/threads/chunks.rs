//! Cuts a `reduce` loop into chunks, each with partial results of its own.
//!
//! The number of chunks follows from the sizes alone, and the results are combined first to last.
//! So it makes no difference which thread runs a chunk, or whether there is a team at all.

use jscop_expr::Expr;
use jscop_llvm::{Builder, Opcode, Predicate, Value};
use jscop_loops::Loop;
use jscop_model::Machine;

use crate::ir::arithmetic::Arithmetic;
use crate::ir::flow::Flow;
use crate::memory::copies::{Copies, MAX_CHUNKS};
use crate::memory::storage::{Located, Storage};
use crate::threads::operator::Operator;
use crate::threads::plan::Plan;
use crate::threads::workload::{Workload, trips};

/// A chunk has at least this much work, and more for each cell that it adds to the combining.
const CHUNK_CYCLES: i128 = 8_000;
const CYCLES_PER_CELL: i128 = Machine::CYCLES_PER_PARTIAL_RESULT as i128;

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
