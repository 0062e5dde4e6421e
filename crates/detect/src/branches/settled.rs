//! Finds the edges and loops of a region again until the evaluator can answer for them.

use std::ops::Deref;

use jscop_llvm::Block;

use crate::branches::opaque_loops;
use crate::early;
use crate::early::HoistedRegion;
use crate::types::refusal::Result;

/// A region in which the usual way of each biased branch, and the end of each loop that is not
/// opaque, is a condition on counters and parameters.
pub(crate) struct SettledRegion<'a>(HoistedRegion<'a>);

impl<'a> Deref for SettledRegion<'a> {
    type Target = HoistedRegion<'a>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// A biased branch on data gets its other ways back. Those bring new blocks, whose stores may change
/// what was invariant, so the layers below run again.
pub(crate) fn settle(mut region: HoistedRegion) -> Result<SettledRegion> {
    while let more @ [_, ..] = &opaque_loops::unforeseeable_branches(&region)[..] {
        region = early::hoist(region.distrusting(more)?);
    }
    for opaque in opaque_loops::find(&region)? {
        region.make_opaque(opaque);
    }
    Ok(SettledRegion(region))
}

impl SettledRegion<'_> {
    /// The same nests, if a branch on data always takes this edge.
    pub(super) fn taking(&self, edge: (Block, Block)) -> Result<Self> {
        settle(early::hoist(self.0.taking(edge)?))
    }
}
