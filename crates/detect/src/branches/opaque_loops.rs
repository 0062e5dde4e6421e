//! Decides which branches and inner loops of a region follow its data, before isl sees any of it.

use jscop_llvm::{Block, Loop};

use crate::control::pragmas;
use crate::early::HoistedRegion;
use crate::types::refusal::{Result, refuse};
use crate::values::evaluator::Evaluator;
use crate::values::not_affine::not_affine;

/// Deeper nests are better modelled on their own than hidden in a statement.
const MAX_HEIGHT: usize = 2;

/// The biased branches whose outcome no run-time check could foretell.
pub(crate) fn unforeseeable_branches(region: &HoistedRegion) -> Vec<Block> {
    let mut evaluator = Evaluator::new(region);
    let biased = region.blocks.iter().copied().filter(|block| region.bias(*block).is_some());
    biased
        .filter(|block| !region.cannot_fail(*block) && evaluator.passes(*block).is_err())
        .collect()
}

/// The outermost loops whose iterations are no affine set. Each becomes one statement.
pub(crate) fn find(region: &HoistedRegion) -> Result<Vec<Loop>> {
    let (graph, mut evaluator, mut opaque) = (region.graph, Evaluator::new(region), Vec::new());
    for inner in region.headed_loops() {
        let around = region.loops(inner.header());
        if around.iter().any(|outer| opaque.contains(outer)) {
            continue;
        }
        let Err(failure) = count(region, &mut evaluator, inner) else { continue };
        let is_closed =
            region.exits(inner).all(|(_, to)| graph.function.loop_of(to) == inner.parent());
        let mut parts = region.headed_loops().filter(|part| graph.contains(inner, part.header()));
        let is_ours = parts.all(|part| graph.surely_ends(part) && !pragmas::directs(graph, part));
        if around.len() == 1 || graph.height(inner) > MAX_HEIGHT || !is_closed || !is_ours {
            return Err(failure);
        }
        opaque.push(inner);
    }
    Ok(opaque)
}

fn count(region: &HoistedRegion, evaluator: &mut Evaluator, inner: Loop) -> Result<()> {
    let graph = region.graph;
    if region.exits(inner).next().is_none() {
        return refuse(region.entry_and_latch(inner).1.terminator(), "the loop never ends");
    }
    let is_nest = region.loops(inner.header()).len() == 1;
    let has_one_exit = region.exits(inner).count() == 1;
    for (from, to) in region.exits(inner) {
        let at = from.terminator();
        let what = match graph.biased_branch(from) {
            _ if has_one_exit => "the loop's bound",
            Some(branch) if !branch.usual.contains(&to) => "a test for an error",
            _ => "an exit from the loop",
        };
        let stops = evaluator.leaves(inner, from, to).map_err(not_affine(what, at))?.condition();
        if !is_nest && graph.function.loop_of(to) != inner.parent() {
            return refuse(at, "several loops can be left at once");
        }
        if !evaluator.parameters.linearize_condition(&stops).is_quasi_affine() {
            return refuse(
                at,
                format!(
                    "{what} multiplies a loop counter by a variable; make the factor a constant"
                ),
            );
        }
    }
    Ok(())
}
