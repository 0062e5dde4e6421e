//! The affine conditions under which control takes an edge, or leaves a loop.

use jscop_expr::Cond;
use jscop_llvm::{Block, Loop, Predicate};

use crate::values::evaluator::{Evaluated, Evaluator};
use crate::values::integers::{Symbolic, compare};

/// Paths to an exit are followed one by one.
const MAX_BRANCHES: usize = 4;

#[derive(Default)]
pub(crate) struct Stop {
    /// One for each exit.
    holds: Vec<Cond>,
    /// What must hold wherever a block runs.
    pub needs: Vec<(Block, Cond)>,
}

impl Stop {
    pub fn condition(&self) -> Cond {
        Cond::any(self.holds.iter().cloned())
    }
}

impl Evaluator<'_> {
    /// Where the branch at the end of `from` goes to `to`, and what that needs.
    pub fn goes(&mut self, from: Block, to: Block) -> Evaluated<(Cond, Vec<Cond>)> {
        let successors = from.successors();
        if successors.iter().all(|next| *next == to) {
            return Ok((Cond::TRUE, Vec::new()));
        }
        if let Some(condition) = from.condition() {
            let (holds, needs) = self.condition(condition, from)?;
            return Ok((if successors[0] == to { holds } else { !holds }, needs));
        }
        let (tested, cases) = from.cases().ok_or(from.terminator())?;
        let bits = tested.ty().integer_bits().filter(|bits| *bits <= 64).ok_or(tested)?;
        let value = self.operand(tested, from)?.as_signed(bits);
        let is_default = successors[0] == to;
        let mut matches = Vec::new();
        for (case, _) in cases.into_iter().filter(|(_, target)| (*target == to) != is_default) {
            let case = Symbolic::new(case.as_integer().ok_or(tested)?.into(), true, false, &[]);
            matches.push(compare(Predicate::EQ, &value, &case, bits, false).ok_or(tested)?.0);
        }
        let any = Cond::any(matches);
        Ok((if is_default { !any } else { any }, value.needs))
    }

    /// Where a biased branch has its usual outcome.
    pub fn passes(&mut self, branch: Block) -> Evaluated<(Cond, Vec<Cond>)> {
        let (mut outcomes, mut needs) = (Vec::new(), Vec::new());
        for to in self.region.successors(branch) {
            let (holds, more) = self.goes(branch, to)?;
            outcomes.push(holds);
            needs.extend(more);
        }
        Ok((Cond::any(outcomes), needs))
    }

    /// Where an iteration is the last, given that it runs.
    pub fn stops(&mut self, inner: Loop) -> Evaluated<Stop> {
        let (region, mut stop) = (self.region, Stop::default());
        for (from, to) in region.exits(inner) {
            let own = self.leaves(inner, from, to)?;
            stop.holds.extend(own.holds);
            stop.needs.extend(own.needs);
        }
        Ok(stop)
    }

    /// Where an iteration that takes no earlier exit takes this one.
    pub fn leaves(&mut self, inner: Loop, from: Block, to: Block) -> Evaluated<Stop> {
        let mut needs = Vec::new();
        let holds = self.takes(inner, (from, to), MAX_BRANCHES, &mut needs)?;
        Ok(Stop { holds: vec![holds], needs })
    }

    fn takes(
        &mut self,
        inner: Loop,
        (from, to): (Block, Block),
        branches: usize,
        needs: &mut Vec<(Block, Cond)>,
    ) -> Evaluated<Cond> {
        let region = self.region;
        let (holds, own) = if region.successors(from) == [to] {
            (Cond::TRUE, Vec::new())
        } else {
            self.goes(from, to)?
        };
        needs.extend(own.into_iter().map(|need| (from, need)));
        if region.loops(from).last() != Some(&inner) || region.opaque_loop(from).is_some() {
            return Err(from.terminator());
        }
        let from = region.first_control_equivalent(from);
        if region.dominators.dominates(from, region.entry_and_latch(inner).1) {
            return Ok(holds);
        }
        let branches = branches.checked_sub(1).ok_or(from.terminator())?;
        let ways = region
            .predecessors(from)
            .map(|before| self.takes(inner, (before, from), branches, needs));
        Ok(Cond::all([Cond::any(ways.collect::<Evaluated<Vec<_>>>()?), holds]))
    }
}
