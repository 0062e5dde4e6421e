//! Reads what the user has said about each loop.
//!
//! A pragma that forbids a transformation keeps us from the whole nest. One that asks for something
//! is left to LLVM if LLVM can do it. The others direct the nest's schedule, and whatever else its
//! loops were told passes on to the new ones.

use std::collections::HashMap;

use jscop_llvm::{Block, Loop, LoopProperties};

use crate::chains::Chain;
use crate::graph::Graph;
use crate::{Body, Result, refuse};

const NO_UNROLLING: &str = "llvm.loop.unroll.disable";
const VECTORIZE: &str = "llvm.loop.vectorize.enable";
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

/// What LLVM does only for innermost loops, or not at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transformation {
    Distribute,
    Vectorize { lanes: Option<u64> },
    UnrollAndJam { copies: Option<u64> },
}

pub struct Request {
    pub transformation: Transformation,
    pub source: Loop,
    pub depth: usize,
    pub statements: Vec<usize>,
}

#[derive(Default)]
pub struct Pragmas {
    /// In the order in which they apply.
    pub requests: Vec<Request>,
    /// Statements that are to run in vector lanes, no matter how.
    pub vectorized: Vec<usize>,
    /// For each loop, its properties once the requests are met.
    remaining: HashMap<Loop, LoopProperties>,
    /// The loops around each statement, outermost first.
    around: Vec<Vec<Loop>>,
}

impl Pragmas {
    /// The properties for a new loop, if the schedule is the one that the requests make.
    pub fn inherited(&self, statement: usize, depth: usize) -> Option<&LoopProperties> {
        self.remaining.get(self.around.get(statement)?.get(depth)?)
    }

    /// Takes the requests off the original loops, or LLVM would warn that it could not meet them.
    pub fn settle(&self) {
        for Request { source, .. } in &self.requests {
            source.latch().inspect(|latch| latch.set_loop_properties(&self.remaining[source]));
        }
    }
}

/// The next thing that is ours to do, and the start of the names that speak of it.
fn next_request(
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

fn is_outer(graph: &Graph, inner: Loop) -> bool {
    graph.children(Some(inner)).next().is_some()
}

/// Whether a pragma on the loop asks for something that is ours to do.
pub(crate) fn directs(graph: &Graph, inner: Loop) -> bool {
    next_request(&inner.properties(), is_outer(graph, inner)).is_some()
}

/// Whether the loop has none inside it, and no request for us.
pub(crate) fn is_plain_single(graph: &Graph, inner: Loop) -> bool {
    !is_outer(graph, inner) && !directs(graph, inner)
}

pub(crate) fn screen(chain: &Chain) -> Result<()> {
    let refuse_at = |inner, reason| refuse(chain.entry_and_latch(inner).1.terminator(), reason);
    if let Some(directed) = chain.headed_loops().find(|inner| directs(chain.graph, *inner)) {
        // Its neighbours are free to get the best schedule.
        let nests =
            chain.headed_loops().filter(|inner| chain.loops(inner.header()).len() == 1).count();
        return if nests == 1 { Ok(()) } else { refuse_at(directed, "it has a pragma".into()) };
    }
    // At -O1, and with -fno-unroll-loops, clang puts this mark on every loop.
    let is_everywhere =
        |name| chain.graph.loops().iter().all(|inner| inner.properties().number(name).is_some());
    let is_default = |name| name == NO_UNROLLING && is_everywhere(name);
    for inner in chain.headed_loops() {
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

pub(crate) fn read<'a>(chain: &Chain, bodies: impl Iterator<Item = &'a Body>) -> Pragmas {
    let loops_around = |body: &Body| body.anchor.block().map(|block| chain.loops(block).to_vec());
    let around: Vec<_> = bodies.map(|body| loops_around(body).unwrap_or_default()).collect();
    let inside = |inner: Loop| {
        (0..around.len()).filter(|index| around[*index].contains(&inner)).collect::<Vec<_>>()
    };
    let mut pragmas = Pragmas::default();
    for source in chain.headed_loops() {
        let from_outer = pragmas.remaining.remove(&source).unwrap_or_default();
        let mut properties = source.properties().and(from_outer);
        while let Some((transformation, prefix)) =
            next_request(&properties, is_outer(chain.graph, source))
        {
            let follow_up = |role| {
                properties.follow_up(&format!("{prefix}followup_{role}")).unwrap_or_default()
            };
            let own = ["all", "outer", "vectorized"].map(follow_up);
            // clang expects the vectorizer to have run by then, but it comes after us.
            let handed_down = follow_up("inner").without("llvm.loop.isvectorized");
            for inner in chain.graph.children(Some(source)) {
                pragmas.remaining.insert(inner, handed_down.clone());
            }
            properties = own.into_iter().fold(properties.without(prefix), LoopProperties::and);
            let (depth, statements) = (chain.loops(source.header()).len() - 1, inside(source));
            pragmas.requests.push(Request { transformation, source, depth, statements });
        }
        if properties.number(VECTORIZE) == Some(1) {
            pragmas.vectorized.extend(inside(source));
        }
        pragmas.remaining.insert(source, properties.without("llvm.loop.parallel_accesses"));
    }
    if pragmas.requests.is_empty() {
        return Pragmas { vectorized: pragmas.vectorized, ..Pragmas::default() };
    }
    Pragmas { vectorized: Vec::new(), around, ..pragmas }
}
