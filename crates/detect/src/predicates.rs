//! Branches that stay within a statement: whether a block runs, and which value a phi gets.
//!
//! A statement under a branch on data has an instance wherever it may run, and tests the condition
//! itself. Its loads, its store and whatever else could fault happen only where they did.

use jscop_llvm::{Block, Opcode, Value};

use crate::invariants::is_plain_write;
use crate::pending::{Pending, Predicate};
use crate::statements::{Scalar, Statements};
use crate::{Result, refuse};

/// An affine branch over more blocks than this gets statements of its own.
const MAX_CHOICE_BLOCKS: usize = 6;

impl Statements<'_, '_> {
    /// Whether the block has run by the time of every instance of the pending statement.
    pub fn has_run(&self, block: Block, pending: &Pending) -> bool {
        let chain = self.modeller.chain;
        !chain.has(block)
            || (self.modeller.is_exact(block)
                && chain.dominators.dominates(block, pending.site.block))
    }

    /// Whether the block runs in the iteration at hand, given that `fork` does.
    pub fn runs(
        &mut self,
        block: Block,
        fork: Option<Block>,
        pending: &mut Pending,
    ) -> Result<Predicate> {
        let chain = self.modeller.chain;
        if fork == Some(block) || self.has_run(block, pending) {
            return Ok(None);
        }
        if let Some(known) = pending.predicates.get(&(block, fork)) {
            return Ok(*known);
        }
        let entry = chain.loop_headed_by(block).map(|inner| chain.entry_and_latch(inner).0);
        let predicate = match entry.or_else(|| chain.twin(block)) {
            Some(earlier) => self.runs(earlier, fork, pending)?,
            None => {
                let ways =
                    chain.predecessors(block).map(|from| self.takes(from, block, fork, pending));
                let ways = ways.collect::<Result<_>>()?;
                pending.any(ways)
            }
        };
        pending.predicates.insert((block, fork), predicate);
        Ok(predicate)
    }

    pub fn takes(
        &mut self,
        from: Block,
        to: Block,
        fork: Option<Block>,
        pending: &mut Pending,
    ) -> Result<Predicate> {
        let chain = self.modeller.chain;
        let around = chain.opaque_loop(from).or(chain.loops(from).last().copied());
        if let Some(left) = around.filter(|inner| !chain.graph.contains(*inner, to)) {
            let entered = self.runs(chain.entry_and_latch(left).0, fork, pending)?;
            if chain.exits(left).count() == 1 {
                return Ok(entered);
            } else if chain.opaque_loop(from).is_none() {
                let reason = "a loop with several exits is under a branch on data";
                return refuse(from.terminator(), reason);
            }
            let was_taken = self.read_scalar(Scalar::Exit(from, to), pending);
            return Ok(pending.both(entered, Some(was_taken)));
        }
        let reached = self.runs(from, fork, pending)?;
        let Some(tested) = chain.tested(from) else { return Ok(reached) };
        let tested = self.resolve(tested, pending)?;
        let goes = pending.goes(from, to, tested);
        Ok(pending.both(reached, goes))
    }

    /// Whether a phi that is in no loop's header is a choice within a statement, and no scalar.
    pub fn is_choice(&self, phi: Value, join: Block) -> bool {
        let chain = self.modeller.chain;
        if !self.modeller.is_exact(join)
            || chain.predecessors(join).any(|from| !self.modeller.is_exact_edge(from, join))
        {
            return true;
        }
        // A scalar that ends up in a cell leaves statements with exact domains and no masks.
        let is_phi = |value: &Value| value.opcode() == Some(Opcode::Phi);
        let passes_on = |user: &Value| is_phi(user) || user.opcode() == Some(Opcode::Store);
        let is_short = |sides: &[Block]| {
            sides.len() <= MAX_CHOICE_BLOCKS
                && sides.iter().all(|side| {
                    chain.graph.function.loop_of(*side) == chain.graph.function.loop_of(join)
                        && !side.instructions().any(is_plain_write)
                })
        };
        !phi.users().iter().any(passes_on)
            && !phi.operands().iter().any(|value| is_phi(value) && chain.home(*value).is_some())
            && chain.fork_before(join).is_some_and(|fork| is_short(chain.between(fork, join)))
    }

    pub fn choose(&mut self, phi: Value, join: Block, pending: &mut Pending) -> Result<usize> {
        self.choose_among(self.modeller.chain.incoming(phi), join, pending)
    }

    /// The value beside the block from which control came to `join`.
    pub fn choose_among(
        &mut self,
        mut incoming: Vec<(Block, Value)>,
        join: Block,
        pending: &mut Pending,
    ) -> Result<usize> {
        let fork = self.modeller.chain.fork_before(join);
        // The last needs no predicate, so let that be the one of the most edges.
        let all = incoming.clone();
        incoming.sort_by_key(|(_, value)| all.iter().filter(|(_, other)| other == value).count());
        let usual = incoming.last().expect("a phi has a value").1;
        let mut arms = Vec::new();
        for (from, value) in incoming.into_iter().filter(|(_, value)| *value != usual) {
            arms.push((self.takes(from, join, fork, pending)?, self.resolve(value, pending)?));
        }
        arms.push((None, self.resolve(usual, pending)?));
        Ok(pending.select(arms))
    }
}
