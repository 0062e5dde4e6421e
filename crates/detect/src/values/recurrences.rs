//! The closed forms of the phis in the headers of loops.

use jscop_expr::{Cond, Expr, Var};
use jscop_llvm::{Block, Value};

use crate::values::evaluator::{Evaluated, Evaluator};
use crate::values::integers::Symbolic;

impl Evaluator<'_> {
    pub(super) fn phi(&mut self, phi: Value, block: Block) -> Evaluated {
        let Some((inner, start, next)) = self.region.recurrence(phi) else {
            let is_opaque = self.region.graph.function.loop_headed_by(block).is_some();
            return if is_opaque { Err(phi) } else { self.join(phi, block) };
        };
        // What is supposed of one iteration says nothing of the others.
        if !self.picks.is_empty() {
            return Err(phi);
        }
        let depth = self.region.loops(block).len() - 1;
        let (counter, itself) =
            (Var::Dim(depth), Var::Param(format!("%{}", self.history.len()).into()));
        let start = self.pointer(start, block)?;
        // By induction: suppose that the phi is as exact as its start, and see whether that lasts.
        let mut supposed =
            Symbolic { value: itself.clone().into(), needs: Vec::new(), ..start.clone() };
        let next = loop {
            let mark = self.history.len();
            self.assume(phi, Ok(supposed.clone()));
            let next = self.pointer(next, block);
            for value in self.history.split_off(mark) {
                self.known.remove(&value);
            }
            let next = next?;
            if (next.signed || !supposed.signed) && (next.unsigned || !supposed.unsigned) {
                break next;
            }
            (supposed.signed, supposed.unsigned) =
                (supposed.signed && next.signed, supposed.unsigned && next.unsigned);
        };
        let (step, mut next) = (&next.value - itself.clone(), next);
        let is_running =
            !step.uses(&itself) && self.region.graph.children(Some(inner)).next().is_some();
        let value = if !step.uses(&itself) && !step.uses(&counter) {
            &start.value + step * counter.clone()
        } else if let Some(sum) = sum_of_steps(&step, &counter).filter(|_| is_running) {
            // So the square fits in 64 bits.
            next.needs.push(Cond::less(counter.clone(), 1 << 31));
            &start.value + sum
        } else if let Some(turns) = alternation(&start.value, &next.value, &itself, depth) {
            turns
        } else {
            // The phi may lag one iteration behind some other counter.
            let lagging = next.value.with(&counter, &(Expr::dim(depth) - 1));
            if lagging.uses(&itself) || lagging.with(&counter, &0.into()) != start.value {
                return Err(phi);
            }
            lagging
        };
        if next.base != start.base {
            return Err(phi);
        }
        // Every earlier step must have been exact. A linear need holds between where it holds.
        let mut needs = Vec::new();
        for need in &next.needs {
            let need = need.map(&mut |side| side.with(&itself, &value));
            let is_linear =
                matches!(&need, Cond::NonNegative(side) if side.stride(&counter).is_some());
            let at = |iteration: i128| need.map(&mut |side| side.with(&counter, &iteration.into()));
            if !need.uses(&counter) || is_linear {
                needs.extend([at(0), need]);
            } else if need == need.map(&mut |side| side.with(&counter, &(Expr::dim(depth) + 2))) {
                needs.extend([at(0), at(1)]);
            } else {
                return Err(phi);
            }
        }
        needs.retain(|need| !need.is_true());
        let next = Symbolic { needs, ..next };
        Ok(Symbolic {
            base: start.base,
            ..Symbolic::new(value, supposed.signed, supposed.unsigned, &[&start, &next])
        })
    }
}

/// The value of a phi that is back at its start after two steps, as in `current ^= 1`.
fn alternation(start: &Expr, next: &Expr, itself: &Var, depth: usize) -> Option<Expr> {
    let second = next.with(itself, start);
    let gap = (&second - start).as_constant()?;
    (!next.uses(&Var::Dim(depth)) && next.with(itself, &second) == *start)
        .then(|| start + Expr::dim(depth).modulo(2) * gap)
}

/// The sum of `step` over the iterations before the one at hand, if it grows by a constant.
fn sum_of_steps(step: &Expr, counter: &Var) -> Option<Expr> {
    let (growth, count) = (step.constant_stride(counter)?, Expr::from(counter.clone()));
    let pairs = (&count * &count - &count) * growth;
    Some(step.with(counter, &0.into()) * count + pairs.floor_div(2))
}
