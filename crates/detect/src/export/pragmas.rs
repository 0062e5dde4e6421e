//! Turns the pragmas of a region's loops into requests for its schedule.

use jscop_llvm::{Loop, LoopProperties};

use crate::control::pragmas::{VECTORIZE, is_outer, next_request};
use crate::control::region::RegionCfg;
use crate::types::body::Body;
use crate::types::pragmas::{Pragmas, Request};

pub(crate) fn read<'a>(region: &RegionCfg, bodies: impl Iterator<Item = &'a Body>) -> Pragmas {
    let loops_around = |body: &Body| body.anchor.block().map(|block| region.loops(block).to_vec());
    let around: Vec<_> = bodies.map(|body| loops_around(body).unwrap_or_default()).collect();
    let inside = |inner: Loop| {
        (0..around.len()).filter(|index| around[*index].contains(&inner)).collect::<Vec<_>>()
    };
    let mut pragmas = Pragmas::default();
    for source in region.headed_loops() {
        let from_outer = pragmas.remaining.remove(&source).unwrap_or_default();
        let mut properties = source.properties().and(from_outer);
        while let Some((transformation, prefix)) =
            next_request(&properties, is_outer(region.graph, source))
        {
            let follow_up = |role| {
                properties.follow_up(&format!("{prefix}followup_{role}")).unwrap_or_default()
            };
            let own = ["all", "outer", "vectorized"].map(follow_up);
            // clang expects the vectorizer to have run by then, but it comes after us.
            let handed_down = follow_up("inner").without("llvm.loop.isvectorized");
            for inner in region.graph.children(Some(source)) {
                pragmas.remaining.insert(inner, handed_down.clone());
            }
            properties = own.into_iter().fold(properties.without(prefix), LoopProperties::and);
            let (depth, statements) = (region.loops(source.header()).len() - 1, inside(source));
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
