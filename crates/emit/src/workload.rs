//! Code that guesses at run time how many cycles some loops will take, to see whether threads pay.
//!
//! A loop is taken to cost its middle iteration times its length. Sums and products saturate.

use jscop_detect::Term;
use jscop_expr::Var;
use jscop_llvm::{Opcode, Value};
use jscop_loops::{Instance, Loop, Node};

use crate::arithmetic::Arithmetic;
use crate::threads::Plan;

/// To start a team on a loop, to move its data between caches and to wait for its end.
const FORK_CYCLES: i128 = 16_000;
const FORK_CYCLES_PER_THREAD: i128 = 1_000;
/// In issue slots, of which a cycle has two.
const DIVISION_SLOTS: u32 = 12;
const CALL_SLOTS: u32 = 40;

#[derive(Clone, Copy)]
pub(crate) struct Cycles {
    /// On one thread.
    pub alone: Value,
    /// With the team on whichever parallel loops inside gain most from it.
    pub shared: Value,
}

/// The ways to run one loop.
pub(crate) struct Ways {
    pub in_sequence: Cycles,
    /// With its own iterations dealt out to the team.
    pub forked: Value,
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

    pub fn ways(&self, inner: &Loop) -> Ways {
        let (arithmetic, builder) = (&self.arithmetic, self.arithmetic.builder);
        let trips = arithmetic.value(&trips(inner));
        let mut middle = self.clone();
        let counter = arithmetic.value(&(&inner.first + &inner.limit).floor_div(2));
        middle.arithmetic.variables.insert(Var::Dim(inner.depth), counter);
        let body = middle.of(&inner.body);
        let (alone, shared) = (self.product(trips, body.alone), self.product(trips, body.shared));

        // On average, the last thread ends half an iteration after the others.
        let straggler = builder.binary(Opcode::LShr, body.alone, self.constant(1));
        let share = self.sum(builder.binary(Opcode::UDiv, alone, self.team), straggler);
        let per_thread = self.product(self.team, self.constant(FORK_CYCLES_PER_THREAD));
        let fork = self.sum(per_thread, self.constant(FORK_CYCLES));
        let forked = self.sum(arithmetic.apply("llvm.smax", share, body.alone), fork);
        Ways { in_sequence: Cycles { alone, shared }, forked }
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
        let Some(origin) = self.plan.program.origins[instance.statement] else { return 4 };
        let of_term = |term: &Term| match term {
            Term::Operation { instruction, .. } => match instruction.opcode() {
                Some(FDiv | SDiv | UDiv | SRem | URem) => DIVISION_SLOTS,
                Some(Call) if !instruction.is_widenable() => CALL_SLOTS * instance.lanes,
                _ => 1,
            },
            _ => 0,
        };
        1 + self.plan.region.bodies[origin].terms.iter().map(of_term).sum::<u32>()
    }

    fn constant(&self, value: i128) -> Value {
        self.arithmetic.integer.constant(value)
    }

    fn sum(&self, a: Value, b: Value) -> Value {
        self.arithmetic.apply("llvm.sadd.sat", a, b)
    }

    fn product(&self, a: Value, b: Value) -> Value {
        let builder = self.arithmetic.builder;
        let scale = builder.function().integer(32).zero();
        builder.intrinsic("llvm.smul.fix.sat", a.ty(), &[a, b, scale])
    }
}

pub(crate) fn trips(inner: &Loop) -> jscop_expr::Expr {
    ((&inner.limit - &inner.first).floor_div(inner.step) + 1).maximum(0.into())
}
