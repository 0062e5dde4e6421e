//! Which loads may the new code make sooner than the original does?
//!
//! Takes a [`RegionCfg`], and gives a [`HoistedRegion`]. In that, the sizes and pointers that the
//! region loads but never changes count as values from outside, as does all that is computed from
//! them. Each such load needs two proofs, and `proofs` is the only place that finds them, for this
//! layer and for the probes and tables of later ones.

mod first_iteration;
pub(crate) mod history;
mod hoisting;
mod invariants;
mod progress;
pub(crate) mod proofs;
pub(crate) mod stage;
mod steering;
pub(crate) mod writers;

use std::ops::Deref;

use jscop_llvm::{Block, Loop, Value};

use crate::control::region::RegionCfg;
use crate::early::invariants::Invariants;
use crate::early::proofs::EarlyReads;

/// A region together with what is computed before it.
pub(crate) struct HoistedRegion<'a> {
    cfg: RegionCfg<'a>,
    pub invariants: Invariants,
    /// Those of the preliminaries.
    pub early_reads: EarlyReads,
}

impl<'a> Deref for HoistedRegion<'a> {
    type Target = RegionCfg<'a>;

    fn deref(&self) -> &Self::Target {
        &self.cfg
    }
}

pub(crate) fn hoist(cfg: RegionCfg) -> HoistedRegion {
    let (invariants, early_reads) = hoisting::find(&cfg);
    HoistedRegion { cfg, invariants, early_reads }
}

impl HoistedRegion<'_> {
    /// The block of a value that the region computes, and that cannot be had before it.
    pub fn home(&self, value: Value) -> Option<Block> {
        self.invariants.home(&self.cfg, value)
    }

    /// The one name for all invariant instructions that compute the same.
    pub fn representative(&self, value: Value) -> Value {
        self.invariants.representatives.get(&value).copied().unwrap_or(value)
    }

    /// The same, after looking through phis that have only one value within the region.
    pub fn underlying(&self, value: Value) -> Value {
        self.representative(self.behind_phis(value))
    }

    /// What was hoisted stays so: it depends on the edges, which this leaves as they are.
    pub fn make_opaque(&mut self, opaque: Loop) {
        self.cfg.make_opaque(opaque);
    }
}
