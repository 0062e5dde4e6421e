//! The layers, in their order. Each takes the result of the one before, so no other order compiles.

use std::collections::HashSet;

use jscop_llvm::{Loop, Value};

use crate::branches::settled::{SettledRegion, settle};
use crate::branches::skips::assume_none;
use crate::control::folding;
use crate::control::graph::Graph;
use crate::control::pragmas::screen_pragmas;
use crate::control::region::RegionCfg;
use crate::memory::inventory;
use crate::types::refusal::Result;
use crate::types::region::Region;
use crate::{domains, early, export, guards, memory, simplify, statements};

/// `wanted` has values that must be there after the region, whether or not the IR uses them.
/// With `is_cautious`, the new code must not run much longer than the original for any data.
pub(crate) fn model(
    graph: &Graph,
    nests: &[Loop],
    wanted: &HashSet<Value>,
    is_cautious: bool,
) -> Result<Region> {
    let cfg = RegionCfg::new(graph, nests)?;
    let hoisted = early::hoist(cfg);
    let settled = settle(hoisted)?;
    screen(&settled)?;
    let settled = if is_cautious { assume_none(settled)? } else { settled };
    let modeller = domains::find(&settled)?;
    let memory = memory::find(modeller)?;
    let translated = statements::translate(memory, wanted)?;
    let guarded = guards::add(translated)?;
    let simplified = simplify::reduce(guarded)?;
    export::to_region(simplified, is_cautious)
}

/// The refusals that need no isl. Most loops that are no SCoPs end here.
fn screen(region: &SettledRegion) -> Result<()> {
    screen_pragmas(region)?;
    inventory::screen(region)?;
    folding::screen(region)
}
