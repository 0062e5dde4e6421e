//! A skeleton with its dependences: which statements belong together, and which loops are free.

use std::cell::Cell;

use itertools::Itertools;
use jscop_isl::Result;
use jscop_model::{Dependence, Scop};
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;

use crate::cost::Loop;
use crate::edges::{Edge, edges};
use crate::extents::Extent;
use crate::kernel::Group;
use crate::privatize::{self, Temporary};
use crate::profile::{Pattern, Work};
use crate::skeleton::{Member, Skeleton};

/// A typical length of a private array's rows, which are chosen after its users' kernels.
const PRIVATE_ROW: f64 = 256.0;

pub(crate) struct Problem<'a> {
    pub scop: &'a Scop,
    pub skeleton: Skeleton,
    pub temporaries: Vec<Temporary>,
    /// Without those that giving the temporaries more copies removes.
    edges: Vec<Edge>,
    all_edges: Vec<Edge>,
    /// Spent on searching for kernels, which isl's budget does not count.
    pub effort: Cell<usize>,
}

/// The tile of each loop around a group, by depth; `None` while it is still to be chosen.
pub(crate) type Tiles = [Option<u32>];

impl<'a> Problem<'a> {
    pub fn new(scop: &'a Scop, dependences: &[Dependence], skeleton: Skeleton) -> Result<Self> {
        let (all_edges, temporaries) =
            (edges(&skeleton, dependences)?, privatize::find(scop, &skeleton)?);
        let is_real = |edge: &&Edge| {
            !temporaries
                .iter()
                .any(|temporary| temporary.array == edge.array && edge.level < temporary.depth)
        };
        let edges = all_edges.iter().filter(is_real).cloned().collect();
        Ok(Self { scop, skeleton, temporaries, edges, all_edges, effort: Cell::new(0) })
    }

    pub fn member(&self, position: usize) -> &Member {
        &self.skeleton.members[position]
    }

    /// The cost of the loops as they stand.
    pub fn unchanged_cycles(&self) -> f64 {
        let all = (0..self.skeleton.members.len()).collect_vec();
        let bodies = all.chunk_by(|a, b| self.member(*a).loops == self.member(*b).loops);
        bodies
            .map(|members| self.unchanged(members))
            .map(|group| group.cycles(&group.unmarked()))
            .sum()
    }

    /// Members that share all their loops, as they stand.
    pub fn unchanged(&self, members: &[usize]) -> Group {
        let last = self.member(members[0]).loops.len().saturating_sub(1);
        // LLVM may regroup a reduction to vectorize it, and keeps scalars in registers.
        let is_reduction = |edge: &Edge| {
            edge.from == edge.to
                && self.scop.statements()[self.member(edge.from).statement].reduction.is_some()
        };
        let is_scalar = |edge: &Edge| {
            self.scop.arrays()[edge.array].sizes.is_empty() && !self.edges.contains(edge)
        };
        let waits = self.all_edges.iter().any(|edge| {
            is_within(edge, members)
                && edge.crosses == [last]
                && !is_reduction(edge)
                && !is_scalar(edge)
        });
        let mut group = self.group(members, &[]);
        group.patterns.retain(|pattern| !self.scop.arrays()[pattern.array].sizes.is_empty());
        Group { ends_parallel: !waits, ..group }
    }

    /// The edges among `members` that the first `depth` loops leave to be satisfied.
    fn open_edges<'b>(
        &'b self,
        members: &'b [usize],
        depth: usize,
    ) -> impl Iterator<Item = &'b Edge> {
        self.edges.iter().filter(move |edge| edge.level >= depth && is_within(edge, members))
    }

    pub fn carries(&self, members: &[usize], depth: usize) -> bool {
        self.open_edges(members, depth).any(|edge| edge.crosses.first() == Some(&depth))
    }

    pub fn share_loop(&self, members: &[usize], depth: usize) -> bool {
        members
            .iter()
            .all(|member| self.member(*member).shared_loops(self.member(members[0])) > depth)
    }

    pub fn is_perfect(&self, members: &[usize]) -> bool {
        members.iter().map(|member| &self.member(*member).loops).all_equal()
    }

    /// The loops from `depth` on that no open edge crosses.
    pub fn free_loops(&self, members: &[usize], depth: usize) -> Vec<usize> {
        let is_free = |inner: &usize| {
            !self.open_edges(members, depth).any(|edge| edge.crosses.contains(inner))
        };
        (depth..self.member(members[0]).loops.len()).filter(is_free).collect()
    }

    /// Groups that cannot be split, in an order that the edges allow and that is closest to the text.
    pub fn components(&self, members: &[usize], depth: usize) -> Vec<Vec<usize>> {
        let mut graph = DiGraphMap::<usize, ()>::from_edges(
            self.open_edges(members, depth).map(|edge| (edge.from, edge.to)),
        );
        for member in members {
            graph.add_node(*member);
        }
        // A temporary's users stay together for as long as it lives, so that few copies are needed.
        for temporary in self
            .temporaries
            .iter()
            .filter(|temporary| temporary.depth > depth && members.contains(&temporary.users[0]))
        {
            graph.extend(temporary.users.iter().copied().circular_tuple_windows::<(_, _)>());
        }
        let mut pending = tarjan_scc(&graph)
            .into_iter()
            .map(|component| component.into_iter().sorted().collect_vec())
            .sorted()
            .collect_vec();
        let mut ordered = Vec::new();
        let leads_to = |from: &[usize], to: &[usize]| {
            from != to
                && from.iter().cartesian_product(to).any(|(a, b)| graph.contains_edge(*a, *b))
        };
        while let Some(ready) = pending
            .iter()
            .position(|component| !pending.iter().any(|other| leads_to(other, component)))
        {
            ordered.push(pending.remove(ready));
        }
        ordered
    }

    pub fn group(&self, members: &[usize], tiles: &Tiles) -> Group {
        let mut extents = members
            .iter()
            .map(|member| self.member(*member).extents.clone())
            .reduce(widest)
            .unwrap_or_default();
        let (mut outer, mut parallel) = (Vec::new(), Vec::new());
        for (depth, tile) in tiles.iter().enumerate() {
            let trips =
                tile.map_or(extents[depth].trips, |tile| extents[depth].trips.min(tile.into()));
            outer.push(Loop { dimension: depth, trips: extents[depth].trips / trips });
            extents[depth].trips = trips;
            parallel.extend((*tile != Some(1)).then_some(depth));
        }
        let own = parallel.iter().copied().chain(tiles.len()..extents.len()).collect_vec();
        parallel.extend(self.free_loops(members, tiles.len()));

        let is_used =
            |temporary: &&Temporary| temporary.users.iter().any(|user| members.contains(user));
        let (in_tile, around): (Vec<_>, Vec<_>) = self
            .temporaries
            .iter()
            .filter(is_used)
            .partition(|temporary| temporary.depth > tiles.len());
        let mut patterns = Vec::<Pattern>::new();
        for pattern in members.iter().flat_map(|member| &self.member(*member).patterns) {
            let mut pattern = pattern.clone();
            if let Some(temporary) =
                around.iter().find(|temporary| temporary.array == pattern.array)
            {
                // The copies of a scalar are contiguous along the innermost loop that has several.
                let mut stride = if temporary.sizes.is_empty() { 1.0 } else { PRIVATE_ROW };
                for depth in own.iter().rev().filter(|depth| **depth < temporary.depth) {
                    pattern.strides[*depth] = stride;
                    stride *= PRIVATE_ROW;
                }
            }
            if !patterns.contains(&pattern) {
                patterns.push(pattern);
            }
        }
        let is_certain = members
            .iter()
            .flat_map(|member| &self.scop.statements()[self.member(*member).statement].accesses)
            .all(|access| access.must);
        Group {
            patterns,
            work: members
                .iter()
                .map(|member| self.member(*member).work)
                .fold(Work::default(), Work::and),
            ends_parallel: own
                .last()
                .is_none_or(|last| parallel.contains(last) || !self.carries(members, *last)),
            in_tile: in_tile.iter().map(|temporary| temporary.array).collect(),

            may_pack: is_certain && !self.scop.is_stock(),
            target: self.scop.target(),
            extents,
            outer,
            own,
            parallel,
        }
    }
}

fn is_within(edge: &Edge, members: &[usize]) -> bool {
    members.contains(&edge.from) && members.contains(&edge.to)
}

fn widest(a: Vec<Extent>, b: Vec<Extent>) -> Vec<Extent> {
    let both = |(a, b): (Extent, Extent)| Extent {
        trips: a.trips.max(b.trips),
        bound: a.bound.zip(b.bound).map(|(a, b)| a.max(b)),
        is_tied: a.is_tied || b.is_tied,
    };
    a.into_iter().zip(b).map(both).collect()
}
