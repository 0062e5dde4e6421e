//! Decides which branches and inner loops of a chain follow its data, before isl sees any of it.

use jscop_llvm::{Block, Loop};

use crate::chains::Chain;
use crate::domains::not_affine;
use crate::symbolic::Evaluator;
use crate::{Result, pragmas, refuse};

/// Deeper nests are better modelled on their own than hidden in a statement.
const MAX_HEIGHT: usize = 2;

/// The guards whose outcome no run-time check could foretell.
pub(crate) fn unforeseeable_guards(chain: &Chain) -> Vec<Block> {
    let mut evaluator = Evaluator::new(chain);
    let guards = chain.blocks.iter().copied().filter(|block| chain.guard(*block).is_some());
    guards.filter(|block| !chain.cannot_fail(*block) && evaluator.passes(*block).is_err()).collect()
}

/// The outermost loops whose iterations are no affine set. Each becomes one statement.
pub(crate) fn find(chain: &Chain) -> Result<Vec<Loop>> {
    let (graph, mut evaluator, mut opaque) = (chain.graph, Evaluator::new(chain), Vec::new());
    for inner in chain.headed_loops() {
        let around = chain.loops(inner.header());
        if around.iter().any(|outer| opaque.contains(outer)) {
            continue;
        }
        let Err(failure) = count(chain, &mut evaluator, inner) else { continue };
        let is_closed =
            chain.exits(inner).all(|(_, to)| graph.function.loop_of(to) == inner.parent());
        let mut parts = chain.headed_loops().filter(|part| graph.contains(inner, part.header()));
        let is_ours = parts.all(|part| graph.surely_ends(part) && !pragmas::directs(graph, part));
        if around.len() == 1 || graph.height(inner) > MAX_HEIGHT || !is_closed || !is_ours {
            return Err(failure);
        }
        opaque.push(inner);
    }
    Ok(opaque)
}

fn count(chain: &Chain, evaluator: &mut Evaluator, inner: Loop) -> Result<()> {
    let graph = chain.graph;
    if chain.exits(inner).next().is_none() {
        return refuse(chain.entry_and_latch(inner).1.terminator(), "the loop never ends");
    }
    let is_nest = chain.loops(inner.header()).len() == 1;
    let has_one_exit = chain.exits(inner).count() == 1;
    for (from, to) in chain.exits(inner) {
        let at = from.terminator();
        let what = match graph.guard(from) {
            _ if has_one_exit => "the loop's bound",
            Some(guard) if !guard.usual.contains(&to) => "a test for an error",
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
