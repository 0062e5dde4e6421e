//! The layers, in their order. Each takes the result of the one before, so no other order compiles.

use std::collections::HashSet;

use jscop_llvm::{Loop, Value};

use crate::branches::settled::{SettledRegion, settle};
use crate::branches::skips::assume_none;
use crate::control::folding;
use crate::control::graph::Graph;
use crate::control::pragmas::screen_pragmas;
use crate::control::region::RegionCfg;
use crate::domains::modeller::Modeller;
use crate::early::HoistedRegion;
use crate::guards::Guarded;
use crate::memory::{Memory, inventory};
use crate::statements::Translated;
use crate::types::refusal::Result;
use crate::types::region::Region;
use crate::{domains, early, export, guards, memory, simplify, statements};

/// What has become of a candidate so far, for whoever watches.
#[derive(Clone, Copy)]
pub(crate) enum Outcome<'a> {
    Candidate(&'a [Loop]),
    Control(&'a RegionCfg<'a>),
    Early(&'a HoistedRegion<'a>),
    Branches(&'a RegionCfg<'a>),
    Domains(&'a Modeller<'a>),
    Memory(&'a Memory<'a>),
    Statements(&'a Translated<'a>),
    Guards(&'a Guarded<'a>),
    Simplify(&'a Translated<'a>),
    Refused(&'a str),
}

/// `wanted` has values that must be there after the region, whether or not the IR uses them.
/// With `is_cautious`, the new code must not run much longer than the original for any data.
pub(crate) fn model(
    graph: &Graph,
    nests: &[Loop],
    wanted: &HashSet<Value>,
    is_cautious: bool,
    watch: &mut dyn FnMut(Outcome),
) -> Result<Region> {
    let cfg = RegionCfg::new(graph, nests)?;
    watch(Outcome::Control(&cfg));
    let hoisted = early::hoist(cfg);
    watch(Outcome::Early(&hoisted));
    let settled = settle(hoisted)?;
    screen(&settled)?;
    let settled = if is_cautious { assume_none(settled)? } else { settled };
    watch(Outcome::Branches(&settled));
    let modeller = domains::find(&settled)?;
    watch(Outcome::Domains(&modeller));
    let memory = memory::find(modeller)?;
    watch(Outcome::Memory(&memory));
    let translated = statements::translate(memory, wanted)?;
    watch(Outcome::Statements(&translated));
    let guarded = guards::add(translated)?;
    watch(Outcome::Guards(&guarded));
    let simplified = simplify::reduce(guarded)?;
    watch(Outcome::Simplify(&simplified.0.translated));
    export::to_region(simplified, is_cautious)
}

/// The refusals that need no isl. Most loops that are no SCoPs end here.
fn screen(region: &SettledRegion) -> Result<()> {
    screen_pragmas(region)?;
    inventory::screen(region)?;
    folding::screen(region)
}
