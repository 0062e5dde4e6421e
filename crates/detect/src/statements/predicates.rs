//! Branches that stay within a statement: whether a block runs, and which value a phi gets.
//!
//! A statement under a branch on data has an instance wherever it may run, and tests the condition
//! itself. Its loads, its store and whatever else could fault happen only where they did.

use jscop_llvm::{Block, Opcode, Value};

use crate::ir::instructions::is_plain_write;
use crate::statements::body_builder::{BodyBuilder, Predicate};
use crate::statements::translator::{Scalar, Translator};
use crate::types::refusal::{Result, refuse};

/// An affine branch over more blocks than this gets statements of its own.
const MAX_CHOICE_BLOCKS: usize = 6;

impl Translator<'_, '_> {
    /// Whether the block has run by the time of every instance of the current statement.
    pub fn has_run(&self, block: Block, builder: &BodyBuilder) -> bool {
        let region = self.modeller.region;
        !region.has(block)
            || (self.modeller.is_exact(block)
                && region.dominators.dominates(block, builder.point.block))
    }

    /// Whether the block runs in the iteration at hand, given that `branch` does.
    pub fn runs(
        &mut self,
        block: Block,
        branch: Option<Block>,
        builder: &mut BodyBuilder,
    ) -> Result<Predicate> {
        let region = self.modeller.region;
        if branch == Some(block) || self.has_run(block, builder) {
            return Ok(None);
        }
        if let Some(known) = builder.predicates.get(&(block, branch)) {
            return Ok(*known);
        }
        let entry = region.loop_headed_by(block).map(|inner| region.entry_and_latch(inner).0);
        let predicate = match entry.or_else(|| region.control_equivalent(block)) {
            Some(earlier) => self.runs(earlier, branch, builder)?,
            None => {
                let ways =
                    region.predecessors(block).map(|from| self.takes(from, block, branch, builder));
                let ways = ways.collect::<Result<_>>()?;
                builder.any(ways)
            }
        };
        builder.predicates.insert((block, branch), predicate);
        Ok(predicate)
    }

    pub fn takes(
        &mut self,
        from: Block,
        to: Block,
        branch: Option<Block>,
        builder: &mut BodyBuilder,
    ) -> Result<Predicate> {
        let region = self.modeller.region;
        let around = region.opaque_loop(from).or(region.loops(from).last().copied());
        if let Some(left) = around.filter(|inner| !region.graph.contains(*inner, to)) {
            let entered = self.runs(region.entry_and_latch(left).0, branch, builder)?;
            if region.exits(left).count() == 1 {
                return Ok(entered);
            } else if region.opaque_loop(from).is_none() {
                let reason = "a loop with several exits is under a branch on data";
                return refuse(from.terminator(), reason);
            }
            let was_taken = self.read_scalar(Scalar::Exit(from, to), builder);
            return Ok(builder.both(entered, Some(was_taken)));
        }
        let reached = self.runs(from, branch, builder)?;
        let Some(tested) = region.tested(from) else { return Ok(reached) };
        let tested = self.resolve(tested, builder)?;
        let goes = builder.goes(from, to, tested);
        Ok(builder.both(reached, goes))
    }

    /// Whether a phi that is in no loop's header is a choice within a statement, and no scalar.
    pub fn is_choice(&self, phi: Value, join: Block) -> bool {
        let region = self.modeller.region;
        if !self.modeller.is_exact(join)
            || region.predecessors(join).any(|from| !self.modeller.is_exact_edge(from, join))
        {
            return true;
        }
        // A scalar that ends up in a cell leaves statements with exact domains and no masks.
        let is_phi = |value: &Value| value.opcode() == Some(Opcode::Phi);
        let passes_on = |user: &Value| is_phi(user) || user.opcode() == Some(Opcode::Store);
        let is_short = |sides: &[Block]| {
            sides.len() <= MAX_CHOICE_BLOCKS
                && sides.iter().all(|side| {
                    region.graph.function.loop_of(*side) == region.graph.function.loop_of(join)
                        && !side.instructions().any(is_plain_write)
                })
        };
        !phi.users().iter().any(passes_on)
            && !phi.operands().iter().any(|value| is_phi(value) && region.home(*value).is_some())
            && region
                .dominator_in_loop(join)
                .is_some_and(|branch| is_short(region.between(branch, join)))
    }

    pub fn choose(&mut self, phi: Value, join: Block, builder: &mut BodyBuilder) -> Result<usize> {
        self.choose_among(self.modeller.region.incoming(phi), join, builder)
    }

    /// The value beside the block from which control came to `join`.
    pub fn choose_among(
        &mut self,
        mut incoming: Vec<(Block, Value)>,
        join: Block,
        builder: &mut BodyBuilder,
    ) -> Result<usize> {
        let branch = self.modeller.region.dominator_in_loop(join);
        // The last needs no predicate, so let that be the one of the most edges.
        let all = incoming.clone();
        incoming.sort_by_key(|(_, value)| all.iter().filter(|(_, other)| other == value).count());
        let usual = incoming.last().expect("a phi has a value").1;
        let mut arms = Vec::new();
        for (from, value) in incoming.into_iter().filter(|(_, value)| *value != usual) {
            arms.push((self.takes(from, join, branch, builder)?, self.resolve(value, builder)?));
        }
        arms.push((None, self.resolve(usual, builder)?));
        Ok(builder.select(arms))
    }
}
