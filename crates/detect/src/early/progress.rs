//! How far the original is sure to get, as the region's blocks are walked in order.
//!
//! A load may be made before the region if the original is sure to make it too, from the same
//! address. Four things can keep the original from a later block, and each is watched here:
//!
//! - A biased branch may go its unusual way, to an error exit for one. If its condition is invariant,
//!   the new code tests it before the next load. Otherwise nothing after it is sure.
//! - A loop may never end.
//! - A store may change a size or pointer that was loaded early, which only a later check rules out.
//! - An assumption about data may be false, which only the probes find out.

use jscop_llvm::{Block, Value};

use crate::control::region::RegionCfg;
use crate::early::first_iteration::FirstIteration;
use crate::early::invariants::Invariants;
use crate::ir::instructions::is_plain_write;
use crate::types::checks::Preliminary;

pub(super) struct Progress<'a> {
    region: &'a RegionCfg<'a>,
    /// Whether the original gets this far with the values that were loaded early, if `untested` pass.
    is_sure: bool,
    has_written: bool,
    /// The biased branches since the last early read.
    untested: Vec<Preliminary>,
    first_iteration: FirstIteration<'a>,
}

impl<'a> Progress<'a> {
    pub fn new(region: &'a RegionCfg<'a>) -> Self {
        let first_iteration = FirstIteration::new(region);
        Self { region, is_sure: true, has_written: false, untested: Vec::new(), first_iteration }
    }

    /// `may_be_stale` says whether a store could change one of the values that were loaded so far.
    pub fn reach(&mut self, instruction: Value, may_be_stale: bool) {
        self.has_written |= is_plain_write(instruction);
        self.is_sure &= !(self.has_written && may_be_stale);
    }

    pub fn leave(&mut self, block: Block, known: &Invariants) {
        let region = self.region;
        let closed =
            region.loops(block).last().filter(|inner| region.entry_and_latch(**inner).1 == block);
        self.is_sure &= closed.is_none_or(|inner| {
            // Only the first row's length is known, and a later one may lead elsewhere.
            let mut lengths = known.row_lengths.iter().filter_map(|length| length.block());
            region.graph.surely_ends(*inner) && !lengths.any(|at| region.graph.contains(*inner, at))
        });
        self.is_sure &= region.assumed_edges().iter().all(|(from, _)| *from != block);
        if region.bias(block).is_some() && !region.cannot_fail(block) {
            let expectation = known.expectation(region, block);
            self.is_sure &= expectation.is_some();
            self.untested.extend(expectation);
        }
    }

    /// Whether the original runs the block before anything that comes later in the region's order.
    /// To run before the region ends is not enough: if the first iteration of a loop can go around
    /// the block, it may meet an error exit, an endless loop or a store that we have not yet seen.
    pub fn is_certain(&self, block: Block, known: &Invariants) -> bool {
        let region = self.region;
        let latches = region.loops(block).iter().map(|inner| region.entry_and_latch(*inner).1);
        self.is_sure
            && known.row_lengths.is_empty()
            && latches.chain([region.exit.0]).all(|end| region.dominators.dominates(block, end))
    }

    /// What can show the first iteration to run a block, unless something may keep it from there.
    pub fn first_iteration(&self) -> Option<&FirstIteration<'a>> {
        self.is_sure.then_some(&self.first_iteration)
    }

    /// Adds the tests that everything said so far rests on, and then `steps`.
    pub fn commit(&mut self, steps: Vec<Preliminary>, known: &mut Invariants) {
        known.preliminaries.append(&mut self.untested);
        self.first_iteration.add(steps, &mut known.preliminaries);
    }
}
