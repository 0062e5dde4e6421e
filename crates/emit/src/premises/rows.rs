//! The run-time check that no written row overlaps any other memory that the region uses.
//!
//! The code here lists the stretches of memory, and `runtime/rows.c` sorts and compares them.

use jscop_detect::{Base, Level, RowCheck, Stretches};
use jscop_expr::{Expr, Var};
use jscop_llvm::{Builder, Opcode, Predicate, Value};

use crate::ir::arithmetic::Arithmetic;
use crate::ir::flow::Flow;
use crate::target::errno::Errno;
use crate::target::runtime::Runtime;

/// A stretch is listed as three words: its start, its end, and its end again if it is written.
const WORDS: u64 = 3;
/// Each takes room twice, because merging copies.
pub(crate) const BYTES_PER_STRETCH: i128 = 2 * 8 * WORDS as i128;

/// A bound on the length of the list.
pub(crate) fn count(check: &RowCheck) -> Expr {
    let rows = |level: &Level| (&level.last - &level.first + 1).maximum(0.into());
    let count = |stretches: &Stretches| {
        stretches.levels.iter().map(rows).fold(Expr::from(1), |all, each| all * each)
    };
    check.stretches.iter().map(count).sum()
}

/// Whether the check passes. `room` has `BYTES_PER_STRETCH` for each stretch that is counted.
pub(crate) fn are_apart(arithmetic: &Arithmetic, check: &RowCheck, room: Value) -> Value {
    let (builder, word, flow) = (arithmetic.builder, arithmetic.integer, Flow(arithmetic.builder));
    let (length, passes) = (flow.variable(word.zero()), flow.variable(flow.truth(true)));
    let is_ordered = |a, b| builder.compare(Predicate::ULE, a, b);
    let require = |holds| passes.set(builder.binary(Opcode::And, passes.get(), holds));
    let of_fragile = |own: &Stretches| bounds(arithmetic, own, pointer_of(builder, own.base));
    let fragile: Vec<_> = check.fragile.iter().map(of_fragile).collect();
    for stretches in &check.stretches {
        each_row(arithmetic, stretches, &|| passes.get(), &|arithmetic, row| {
            let [start, end] = bounds(arithmetic, stretches, row);
            require(is_ordered(start, end));
            for [from, to] in fragile.iter().filter(|_| stretches.is_written) {
                require(builder.binary(Opcode::Or, is_ordered(end, *from), is_ordered(*to, start)));
            }
            let entry = builder.offset(word.array(WORDS), room, length.get());
            let written_end = if stretches.is_written { end } else { word.zero() };
            for (position, value) in (0..).zip([start, end, written_end]) {
                builder.store(value, builder.offset(word, entry, word.constant(position)), 8, None);
            }
            length.set(builder.exact_add(length.get(), word.constant(1)));
        });
    }
    flow.both(passes.get(), || Runtime::Rows.ask(builder, "are_apart", &[room, length.get()]))
}

/// Visits each row in use, from the lowest subscripts up, and reads no entry once `goes_on` fails.
/// `visit` gets the row's pointer, and arithmetic that knows its subscripts as `Var::Dim`.
pub(crate) fn each_row(
    arithmetic: &Arithmetic,
    stretches: &Stretches,
    goes_on: &dyn Fn() -> Value,
    visit: &dyn Fn(&Arithmetic, Value),
) {
    let base = pointer_of(arithmetic.builder, stretches.base);
    Walk { levels: &stretches.levels, goes_on, visit }.descend(arithmetic, base, 0);
}

/// The addresses at which the row's stretch starts and ends, as integers.
pub(crate) fn bounds(arithmetic: &Arithmetic, stretches: &Stretches, row: Value) -> [Value; 2] {
    let (builder, Stretches { start, end, .. }) = (arithmetic.builder, stretches);
    // An entry that the original writes before it reads it may hold anything.
    let address = builder.freeze(builder.cast(Opcode::PtrToInt, row, arithmetic.integer));
    [start.clone(), end.clone().maximum(start.clone())]
        .map(|offset| builder.binary(Opcode::Add, address, arithmetic.value(&offset)))
}

fn pointer_of(builder: &Builder, base: Base) -> Value {
    match base {
        Base::Pointer(pointer) => pointer,
        Base::Errno => Errno::new(builder).address(),
    }
}

struct Walk<'a> {
    levels: &'a [Level],
    goes_on: &'a dyn Fn() -> Value,
    visit: &'a dyn Fn(&Arithmetic, Value),
}

impl Walk<'_> {
    fn descend(&self, arithmetic: &Arithmetic, pointer: Value, depth: usize) {
        let (builder, flow) = (arithmetic.builder, Flow(arithmetic.builder));
        let Some(level) = self.levels.get(depth) else { return (self.visit)(arithmetic, pointer) };
        let (row, last) =
            (flow.variable(arithmetic.value(&level.first)), arithmetic.value(&level.last));
        let has_more = || {
            let has_more = builder.compare(Predicate::SLE, row.get(), last);
            builder.binary(Opcode::And, has_more, (self.goes_on)())
        };
        flow.repeat(has_more, || {
            let mut inner = arithmetic.clone();
            inner.variables.insert(Var::Dim(depth), row.get());
            flow.when(inner.condition(&level.is_used), || {
                let offset = inner.value(&level.table.offset(&Expr::dim(depth)));
                let entry = builder.offset(builder.function().integer(8), pointer, offset);
                let is_loaded = level.table.is_loaded;
                let next =
                    if is_loaded { builder.load(pointer.ty(), entry, 1, None) } else { entry };
                self.descend(&inner, next, depth + 1);
            });
            row.set(builder.binary(Opcode::Add, row.get(), arithmetic.integer.constant(1)));
        });
    }
}
