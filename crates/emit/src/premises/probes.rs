//! Tests data for every iteration, in the original's order. Nothing is read after the first failure.

use jscop_detect::{PARAMETER_LIMIT, Probe};
use jscop_expr::{Expr, Var};
use jscop_llvm::{Opcode, Predicate, Value};

use crate::ir::arithmetic::Arithmetic;
use crate::ir::flow::{Flow, Variable};
use crate::statement::computation::Computation;

pub(crate) fn all_hold(mut arithmetic: Arithmetic, probes: &[Probe]) -> Value {
    let flow = Flow(arithmetic.builder);
    let holds = flow.variable(flow.truth(true));
    go_through(&mut arithmetic, probes, 0, &holds);
    holds.get()
}

/// The probes share their first `depth` loops, whose counters are set.
fn go_through(arithmetic: &mut Arithmetic, probes: &[Probe], depth: usize, holds: &Variable) {
    let (builder, integer) = (arithmetic.builder, arithmetic.integer);
    let flow = Flow(builder);
    let share_loop =
        |a: &Probe, b: &Probe| a.loops.len() > depth && a.loops.get(depth) == b.loops.get(depth);
    for group in probes.chunk_by(share_loop) {
        let lengths = group.iter().filter_map(|probe| probe.lengths.get(depth).cloned());
        let Some(length) = lengths.reduce(Expr::maximum) else {
            make(arithmetic, &group[0], holds);
            continue;
        };
        let (length, counter) = (arithmetic.value(&length), flow.variable(integer.zero()));
        let fits = builder.compare(Predicate::SLE, length, integer.constant(PARAMETER_LIMIT));
        holds.set(builder.binary(Opcode::And, holds.get(), fits));
        let goes_on =
            || flow.both(holds.get(), || builder.compare(Predicate::SLT, counter.get(), length));
        flow.repeat(goes_on, || {
            arithmetic.variables.insert(Var::Dim(depth), counter.get());
            go_through(arithmetic, group, depth + 1, holds);
            counter.set(builder.exact_add(counter.get(), integer.constant(1)));
        });
    }
}

fn make(arithmetic: &Arithmetic, probe: &Probe, holds: &Variable) {
    let (builder, flow) = (arithmetic.builder, Flow(arithmetic.builder));
    flow.when(flow.both(holds.get(), || arithmetic.condition(&probe.domain)), || {
        let coordinates: Vec<_> = (0..probe.loops.len()).map(Expr::dim).collect();
        let outcome = Computation::without_cells(arithmetic, &coordinates).run(&probe.test);
        holds.set(builder.freeze(outcome));
    });
}
