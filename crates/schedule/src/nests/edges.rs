//! Dependences in loop coordinates, and reduced to which loops they cross.

use jscop_expr::{Expr, relation};
use jscop_isl::{Dim, Map, Result};
use jscop_model::Dependence;

use crate::nests::skeleton::Skeleton;

/// The dependences from one access to another. Members go by their positions in the skeleton.
#[derive(Clone)]
pub(crate) struct Link {
    pub from: usize,
    pub to: usize,
    /// The position of each end among its statement's accesses.
    pub accesses: [usize; 2],
    pub array: usize,
    /// Either end may come first, but they cannot run at once.
    pub is_reduction: bool,
    /// `{ counters -> counters }`
    pub pairs: Map,
}

/// The part of a link that one level orders.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Edge {
    pub from: usize,
    pub to: usize,
    pub accesses: [usize; 2],
    pub array: usize,
    pub is_reduction: bool,
    /// The depth of the outermost loop whose iterations differ, or of the first that is not shared.
    pub level: usize,
    /// The shared loops whose iterations may differ; none if `level` is not shared.
    pub crosses: Vec<usize>,
}

pub(crate) fn links(skeleton: &Skeleton, dependences: &[Dependence]) -> Vec<Link> {
    let link = |dependence: &Dependence| {
        let (from, to) = (
            skeleton.position(dependence.source.statement),
            skeleton.position(dependence.sink.statement),
        );
        let (source, sink) = (&skeleton.members[from], &skeleton.members[to]);
        Link {
            from,
            to,
            accesses: [dependence.source.position, dependence.sink.position],
            array: dependence.array,
            is_reduction: dependence.is_reduction,
            pairs: dependence
                .pairs
                .apply_domain(&source.to_counters)
                .apply_range(&sink.to_counters),
        }
    };
    dependences.iter().filter(|dependence| !dependence.is_repeat).map(link).collect()
}

/// Of each link, only the pairs that the skeleton runs forward.
pub(crate) fn edges(skeleton: &Skeleton, links: &[Link]) -> Result<Vec<Edge>> {
    let may_be_turned = |link: &&Link| link.is_reduction && skeleton.is_reordered;
    let turned: Vec<_> = links.iter().filter(may_be_turned).map(Link::turned).collect();
    let mut edges = Vec::new();
    for link in links.iter().chain(&turned) {
        let Link { from, to, accesses, array, is_reduction, .. } = *link;
        let shared = skeleton.members[from].shared_loops(&skeleton.members[to]);
        let mut pairs = link.pairs.clone();
        let mut add = |level, crosses| {
            edges.push(Edge { from, to, accesses, array, is_reduction, level, crosses })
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
        if from <= to && (shared == 0 || !pairs.is_empty()?) {
            add(shared, Vec::new());
        }
    }
    Ok(edges)
}

fn differ(pairs: &Map, depth: usize) -> Result<bool> {
    Ok(!pairs.order_lt(Dim::In, depth, Dim::Out, depth).is_empty()?
        || !pairs.order_gt(Dim::In, depth, Dim::Out, depth).is_empty()?)
}

/// How little a link advances along some direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Advance {
    /// Or further back than any shift is worth.
    Unbounded,
    AtLeast(i128),
    NoPairs,
}

/// With constant sizes every distance is finite, so a long one has to count as unbounded.
const FURTHEST_BACK: i128 = -16;

impl Link {
    fn turned(&self) -> Self {
        let [source, sink] = self.accesses;
        Self {
            from: self.to,
            to: self.from,
            accesses: [sink, source],
            pairs: self.pairs.reverse(),
            ..*self
        }
    }

    /// The pairs within one iteration of the first `depth` loops.
    #[must_use]
    pub fn within(&self, depth: usize) -> Self {
        let equate = |pairs: Map, level| pairs.equate(Dim::In, level, Dim::Out, level);
        Self { pairs: (0..depth).fold(self.pairs.clone(), equate), ..*self }
    }

    /// The pairs that the loop at `depth` carries.
    #[must_use]
    pub fn across(&self, depth: usize) -> Self {
        Self { pairs: self.within(depth).pairs.order_lt(Dim::In, depth, Dim::Out, depth), ..*self }
    }

    /// The least that `sink` exceeds `source` by, each a function of its own end's counters.
    pub fn advance(&self, source: &Expr, sink: &Expr) -> Result<Advance> {
        let (before, after) = (self.pairs.dim(Dim::In)?, self.pairs.dim(Dim::Out)?);
        let sink = sink.at(&(before..before + after).map(Expr::dim).collect::<Vec<_>>());
        let pairs = self.pairs.wrap().flatten();
        if pairs.is_empty()? {
            return Ok(Advance::NoPairs);
        }
        let steps = pairs.apply(&relation(&pairs.space(), None, &[sink - source]));
        let least = steps.dim_min_val(0).integer()?.filter(|least| *least >= FURTHEST_BACK);
        Ok(least.map_or(Advance::Unbounded, Advance::AtLeast))
    }
}
