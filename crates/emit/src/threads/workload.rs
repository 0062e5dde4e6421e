//! Code that guesses at run time how many cycles some loops will take, to see whether threads pay.
//!
//! A loop is taken to cost its middle iteration times its length. Sums and products saturate.

use itertools::Itertools;
use jscop_detect::Term;
use jscop_expr::Var;
use jscop_llvm::{Opcode, Predicate, Value};
use jscop_loops::{Cell, Instance, Loop, Node, Place};
use jscop_model::Machine;

use crate::ir::arithmetic::Arithmetic;
use crate::threads::plan::Plan;

/// In issue slots, of which a cycle has two.
const DIVISION_SLOTS: u32 = 12;
const STREAM_SLOTS: u32 = 8;
/// A copy is the first to read its data, and reads short rows.
const COPY_FACTOR: u32 = 3;
const CALL_SLOTS: u32 = 40;
/// A sum that LLVM has vectorized gets through so much of each array in the time of one instance.
const WIDENED_BYTES: u32 = 16;

#[derive(Clone, Copy)]
pub(crate) struct Cycles {
    /// On one thread.
    pub alone: Value,
    /// With the team on whichever parallel loops inside gain most from it.
    pub shared: Value,
}

/// The ways to run one loop.
struct Ways {
    in_sequence: Cycles,
    /// With its own iterations dealt out to the team.
    forked: Value,
}

#[derive(Clone)]
pub(crate) struct Workload<'a> {
    pub arithmetic: Arithmetic<'a>,
    pub plan: &'a Plan<'a>,
    pub team: Value,
}

impl Workload<'_> {
    pub fn of(&self, node: &Node) -> Cycles {
        if let Some(slots) = self.straight_slots(node) {
            let cycles = self.constant(slots.div_ceil(2).into());
            return Cycles { alone: cycles, shared: cycles };
        }
        if let Node::For(inner) = node {
            let Ways { in_sequence, forked } = self.ways(inner);
            let best = || self.arithmetic.apply("llvm.smin", in_sequence.shared, forked);
            let shared = self.plan.private_to(inner).map_or(in_sequence.shared, |_| best());
            return Cycles { shared, ..in_sequence };
        }
        let join = if matches!(node, Node::If { .. }) { "llvm.smax" } else { "llvm.sadd.sat" };
        let both = |a: Cycles, b: Cycles| Cycles {
            alone: self.arithmetic.apply(join, a.alone, b.alone),
            shared: self.arithmetic.apply(join, a.shared, b.shared),
        };
        let children = node.children().into_iter().map(|child| self.of(child));
        children.reduce(both).expect("a node with loops has children")
    }

    /// On one thread, whatever the team.
    pub fn alone(&self, inner: &Loop) -> Value {
        self.ways(inner).in_sequence.alone
    }

    /// Whether the loop itself should start the team. Loops further in must gain clearly more: their
    /// threads wait for each other more often, and read what the others have written.
    pub fn should_fork(&self, inner: &Loop) -> Value {
        let builder = self.arithmetic.builder;
        let Ways { in_sequence: Cycles { alone, shared }, forked } = self.ways(inner);
        let saving = builder.binary(Opcode::Sub, alone, shared);
        let doubt = builder.binary(Opcode::AShr, saving, self.constant(3));
        builder.compare(Predicate::SLT, forked, self.sum(shared, doubt))
    }

    fn ways(&self, inner: &Loop) -> Ways {
        let (arithmetic, builder) = (&self.arithmetic, self.arithmetic.builder);
        let trips = arithmetic.value(&trips(inner).floor_div(self.gain_to_come(inner)));
        let mut middle = self.clone();
        let counter = arithmetic.value(&(&inner.first + &inner.limit).floor_div(2));
        middle.arithmetic.variables.insert(Var::Dim(inner.depth), counter);
        let sliced = self.plan.private_to(inner).and(self.plan.only_loop_in(inner));
        // A loop that is dealt out in slices never starts the team itself.
        let body =
            sliced.map_or_else(|| middle.of(&inner.body), |only| middle.ways(only).in_sequence);
        let (alone, shared) = (
            arithmetic.saturating_product(trips, body.alone),
            arithmetic.saturating_product(trips, body.shared),
        );

        let piece = sliced.map_or(body.alone, |sliced| {
            let slices = middle.arithmetic.value(&self::trips(sliced).maximum(1.into()));
            builder.binary(Opcode::UDiv, body.alone, slices)
        });
        // On average, the last thread ends half a piece after the others.
        let straggler = builder.binary(Opcode::LShr, piece, self.constant(1));
        let share = self.sum(builder.binary(Opcode::UDiv, alone, self.team), straggler);
        let [start, per_thread] = Machine::FORK_CYCLES.map(|cycles| self.constant(cycles.into()));
        let fork = self.sum(arithmetic.saturating_product(self.team, per_thread), start);
        let forked = self.sum(arithmetic.apply("llvm.smax", share, piece), fork);
        Ways { in_sequence: Cycles { alone, shared }, forked }
    }

    /// The sums in a chunk get lanes from LLVM, unless they make calls.
    fn gain_to_come(&self, inner: &Loop) -> i128 {
        let (Plan { program, region, .. }, runs) = (self.plan, inner.body.instances());
        let is_update = |origin: usize| region.bodies[origin].is_reduction;
        let is_widened = program.accumulations.iter().any(Option::is_some)
            && self.straight_slots(&inner.body).is_some()
            && runs.iter().all(|run| run.lanes == 1 && self.slots(run) < CALL_SLOTS)
            && runs.iter().any(|run| program.origins[run.statement].is_some_and(is_update));
        let bytes = |place: &Place| match place {
            Place::Memory(cell) => Some(program.arrays[cell.array].element_bytes()),
            _ => None,
        };
        let widest = runs.iter().flat_map(|run| &run.places).filter_map(bytes).max();
        widest.filter(|_| is_widened).map_or(1, |bytes| WIDENED_BYTES.div_ceil(bytes).into())
    }

    /// `None` if there is a loop inside.
    fn straight_slots(&self, node: &Node) -> Option<u64> {
        let mut children = node.children().into_iter().map(|child| self.straight_slots(child));
        match node {
            Node::For(_) => None,
            Node::Run(instance) => Some(self.slots(instance).into()),
            Node::If { .. } => children.try_fold(0, |most, slots| Some(slots?.max(most))),
            _ => children.sum(),
        }
    }

    fn slots(&self, instance: &Instance) -> u32 {
        use Opcode::*;
        let traffic = self.traffic(instance);
        let Some(origin) = self.plan.program.origins[instance.statement] else {
            return COPY_FACTOR * traffic + 1;
        };
        let of_term = |term: &Term| match term {
            Term::Operation { instruction, .. } => match instruction.opcode() {
                Some(FDiv | SDiv | UDiv | SRem | URem) => DIVISION_SLOTS,
                Some(Call) if !instruction.is_widenable() => CALL_SLOTS * instance.lanes,
                _ => 1,
            },
            _ => 0,
        };
        1 + traffic + self.plan.region.bodies[origin].terms.iter().map(of_term).sum::<u32>()
    }

    /// For each of the program's arrays that the statement streams through. Scratch arrays are in
    /// the cache, and so is what all lanes share.
    fn traffic(&self, instance: &Instance) -> u32 {
        let streamed = |place: &Place| {
            let Place::Memory(Cell { array, subscripts, .. }) = place else { return None };
            let moves =
                instance.lanes == 1 || subscripts.iter().any(|index| index.uses(&Var::Lane));
            (moves && self.plan.is_in_program(*array)).then_some(*array)
        };
        let arrays = instance.places.iter().filter_map(streamed).unique().count() as u32;
        arrays * if instance.lanes > 1 { STREAM_SLOTS } else { 1 }
    }

    fn constant(&self, value: i128) -> Value {
        self.arithmetic.integer.constant(value)
    }

    fn sum(&self, a: Value, b: Value) -> Value {
        self.arithmetic.apply("llvm.sadd.sat", a, b)
    }
}

pub(crate) fn trips(inner: &Loop) -> jscop_expr::Expr {
    ((&inner.limit - &inner.first).floor_div(inner.step) + 1).maximum(0.into())
}
