//! Reads what the user has said about each loop.
//!
//! A pragma that forbids a transformation keeps us from the whole nest. One that asks for something
//! is left to LLVM if LLVM can do it. The others direct the nest's schedule, and whatever else its
//! loops were told passes on to the new ones.

use jscop_llvm::{Block, Function, Loop, LoopProperties};

use crate::control::graph::Graph;
use crate::control::region::RegionCfg;
use crate::types::pragmas::Transformation;
use crate::types::refusal::{Result, refuse};

const NO_UNROLLING: &str = "llvm.loop.unroll.disable";
pub(crate) const VECTORIZE: &str = "llvm.loop.vectorize.enable";
const WIDTH: &str = "llvm.loop.vectorize.width";
const DISTRIBUTE: &str = "llvm.loop.distribute.enable";
/// Loop metadata, the number with which it forbids something, and what that is.
const PROHIBITIONS: [(&str, u64, &str); 7] = [
    ("llvm.loop.disable_nonforced", 1, "transformations"),
    (VECTORIZE, 0, "vectorization"),
    (WIDTH, 1, "vectorization"),
    (NO_UNROLLING, 1, "unrolling"),
    ("llvm.loop.unroll.count", 1, "unrolling"),
    ("llvm.loop.unroll_and_jam.disable", 1, "unroll-and-jam"),
    (DISTRIBUTE, 0, "distribution"),
];
/// Loop metadata that LLVM's own passes act on, and what it asks for.
const LEFT_TO_LLVM: [(&str, &str); 6] = [
    (WIDTH, "a vector width"),
    ("llvm.loop.interleave.count", "interleaving"),
    ("llvm.loop.unroll.count", "unrolling"),
    ("llvm.loop.unroll.enable", "unrolling"),
    ("llvm.loop.unroll.full", "unrolling"),
    ("llvm.loop.vectorize.followup_all", "vectorization and more"),
];

/// The next thing that is ours to do, and the start of the names that speak of it.
pub(crate) fn next_request(
    properties: &LoopProperties,
    is_outer: bool,
) -> Option<(Transformation, &'static str)> {
    let above_one = |name| properties.number(name).filter(|number| *number > 1);
    let is_set = |name| properties.number(name) == Some(1);
    let (lanes, copies) = (above_one(WIDTH), above_one("llvm.loop.unroll_and_jam.count"));
    let is_scalar = is_set(WIDTH) || properties.number(VECTORIZE) == Some(0);
    if is_set(DISTRIBUTE) {
        Some((Transformation::Distribute, "llvm.loop.distribute."))
    } else if is_outer && !is_scalar && (lanes.is_some() || is_set(VECTORIZE)) {
        Some((Transformation::Vectorize { lanes }, "llvm.loop.vectorize."))
    } else if is_outer && (copies.is_some() || is_set("llvm.loop.unroll_and_jam.enable")) {
        Some((Transformation::UnrollAndJam { copies }, "llvm.loop.unroll_and_jam."))
    } else {
        None
    }
}

pub(crate) fn is_outer(graph: &Graph, inner: Loop) -> bool {
    graph.children(Some(inner)).next().is_some()
}

/// Whether a pragma on the loop asks for something that is ours to do.
pub(crate) fn directs(graph: &Graph, inner: Loop) -> bool {
    next_request(&inner.properties(), is_outer(graph, inner)).is_some()
}

/// Whether a pragma on some loop of the function may ask for that.
pub fn has_requests(function: Function) -> bool {
    function.loops().any(|inner| next_request(&inner.properties(), true).is_some())
}

/// Whether the loop has none inside it, and no request for us.
pub(crate) fn is_plain_single(graph: &Graph, inner: Loop) -> bool {
    !is_outer(graph, inner) && !directs(graph, inner)
}

pub(crate) fn screen_pragmas(region: &RegionCfg) -> Result<()> {
    let refuse_at = |inner, reason| refuse(region.entry_and_latch(inner).1.terminator(), reason);
    if let Some(directed) = region.headed_loops().find(|inner| directs(region.graph, *inner)) {
        // Its neighbours are free to get the best schedule.
        let nests =
            region.headed_loops().filter(|inner| region.loops(inner.header()).len() == 1).count();
        return if nests == 1 { Ok(()) } else { refuse_at(directed, "it has a pragma".into()) };
    }
    // At -O1, and with -fno-unroll-loops, clang puts this mark on every loop.
    let is_everywhere =
        |name| region.graph.loops().iter().all(|inner| inner.properties().number(name).is_some());
    let is_default = |name| name == NO_UNROLLING && is_everywhere(name);
    for inner in region.headed_loops() {
        let properties = inner.properties();
        for (name, number, what) in PROHIBITIONS {
            if properties.number(name) == Some(number) && !is_default(name) {
                return refuse_at(inner, format!("a pragma disables {what}"));
            }
        }
        // The pragma lets LLVM regroup a floating-point sum, and the bits are to be clang's.
        let regroups = properties.number(VECTORIZE) == Some(1) && carries_float(inner.header());
        let asked = LEFT_TO_LLVM.iter().find(|(name, _)| properties.number(name).is_some());
        if let Some(what) = asked.map(|(_, what)| *what).or(regroups.then_some("vectorization")) {
            let advice = "without it, the nest can be reordered";
            return refuse_at(
                inner,
                format!("a pragma asks for {what}, which LLVM does; {advice}"),
            );
        }
    }
    Ok(())
}

fn carries_float(header: Block) -> bool {
    header.phis().any(|phi| phi.ty().is_float())
}
