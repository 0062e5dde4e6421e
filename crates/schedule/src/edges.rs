//! Dependences, reduced to which loops they cross.

use jscop_isl::{Dim, Map, Result};
use jscop_model::Dependence;

use crate::skeleton::Skeleton;

/// Dependences between two members, by their positions in the skeleton.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Edge {
    pub from: usize,
    pub to: usize,
    pub array: usize,
    /// The depth of the outermost loop whose iterations differ, or of the first that is not shared.
    pub level: usize,
    /// The shared loops whose iterations may differ; none if `level` is not shared.
    pub crosses: Vec<usize>,
}

pub(crate) fn edges(skeleton: &Skeleton, dependences: &[Dependence]) -> Result<Vec<Edge>> {
    let position = |statement| {
        skeleton.members.iter().position(|member| member.statement == statement).unwrap_or_default()
    };
    let mut edges = Vec::new();
    for dependence in dependences.iter().filter(|dependence| !dependence.is_repeat) {
        let (from, to) =
            (position(dependence.source.statement), position(dependence.sink.statement));
        let (source, sink) = (&skeleton.members[from], &skeleton.members[to]);
        let shared = source.shared_loops(sink);
        let mut pairs =
            dependence.pairs.apply_domain(&source.to_counters).apply_range(&sink.to_counters);
        let mut add = |level, crosses| {
            let edge = Edge { from, to, array: dependence.array, level, crosses };
            if !edges.contains(&edge) {
                edges.push(edge);
            }
        };
        for level in 0..shared {
            let carried = pairs.order_lt(Dim::In, level, Dim::Out, level);
            if !carried.is_empty()? {
                let mut crosses = vec![level];
                for depth in level + 1..shared {
                    crosses.extend(differ(&carried, depth)?.then_some(depth));
                }
                add(level, crosses);
            }
            pairs = pairs.equate(Dim::In, level, Dim::Out, level);
        }
        if shared == 0 || !pairs.is_empty()? {
            add(shared, Vec::new());
        }
    }
    Ok(edges)
}

fn differ(pairs: &Map, depth: usize) -> Result<bool> {
    Ok(!pairs.order_lt(Dim::In, depth, Dim::Out, depth).is_empty()?
        || !pairs.order_gt(Dim::In, depth, Dim::Out, depth).is_empty()?)
}
