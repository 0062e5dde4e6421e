//! Whether a loop is sure to end, whatever its data and sizes.
//!
//! Code that follows a loop may only be moved ahead of it if it is: a fault must not take the place
//! of a wait.

use jscop_llvm::{Block, Flag, Loop, Opcode, Predicate, Value};

use crate::control::graph::Graph;

impl Graph {
    pub fn surely_ends(&self, inner: Loop) -> bool {
        inner.properties().number("llvm.loop.mustprogress").is_some()
            || ["mustprogress", "willreturn"].iter().any(|name| self.function.has_attribute(name))
            || self.exits(inner).iter().any(|exit| self.counts_up_to(inner, *exit).is_some())
    }

    /// Whether each iteration tests a counter that cannot miss its bound for ever.
    fn counts_up_to(&self, inner: Loop, (test, exit): (Block, Block)) -> Option<()> {
        use Predicate::*;
        let (_, latch) = self.entry_and_latch(inner)?;
        let condition = test.condition().filter(|test| test.opcode() == Some(Opcode::ICmp))?;
        let stays = test.successors()[0] != exit;
        let is_fixed = |value: Value| value.block().is_none_or(|home| !self.contains(inner, home));
        let [a, b] = condition.operands()[..] else { return None };
        let ends = |counter: Value, bound: Value, is_left: bool| {
            let (increment, step) = self.step_of(inner, latch, counter)?;
            // A counter that must not wrap becomes poison, and to branch on that is undefined.
            let is_bounded =
                increment.has(Flag::NoSignedWrap) || increment.has(Flag::NoUnsignedWrap);
            let meets_bound = match (condition.predicate(), stays) {
                (NE, true) | (EQ, false) => step % 2 != 0,
                (SLT | ULT, true) | (SGE | UGE, false) => step == if is_left { 1 } else { -1 },
                (SGT | UGT, true) | (SLE | ULE, false) => step == if is_left { -1 } else { 1 },
                _ => false,
            };
            (is_bounded || (meets_bound && is_fixed(bound))).then_some(())
        };
        ends(a, b, true).or(ends(b, a, false)).filter(|_| self.dominators.dominates(test, latch))
    }

    /// For a phi of the loop or its next value: the instruction that steps it, and by what.
    fn step_of(&self, inner: Loop, latch: Block, counter: Value) -> Option<(Value, i128)> {
        let is_phi = |value: &Value| {
            value.opcode() == Some(Opcode::Phi) && value.block() == Some(inner.header())
        };
        let phi =
            Some(counter).filter(is_phi).or(counter.operands().first().copied().filter(is_phi))?;
        let (_, next) = phi.incoming().into_iter().find(|(from, _)| *from == latch)?;
        let [stepped, step] = next.operands()[..] else { return None };
        let is_step = next.opcode() == Some(Opcode::Add)
            || next.indexed_type() == Some(self.function.integer(8));
        let step = step.as_integer().filter(|step| *step != 0)?;
        (is_step && stepped == phi && [phi, next].contains(&counter)).then_some((next, step))
    }
}
