//! Distributes loops as far as the dependences allow, and fuses tiles where they share data.
//!
//! A loop that some statements share is either kept around them or, if it is parallel, tiled: its
//! tile loop stays, and the iterations of one tile move inwards to each statement's own kernel.

use std::cell::Cell;

use itertools::Itertools;
use jscop_isl::Result;
use jscop_model::{Dependence, Scop};
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;

use crate::cost::{Loop, native_lanes};
use crate::edges::{Edge, edges};
use crate::extents::Extent;
use crate::kernel::{Group, Shape};
use crate::privatize::{self, Temporary};
use crate::profile::{Pattern, Work};
use crate::skeleton::{Member, Skeleton};

/// How many rows should share one packing of an operand.
const ROWS_PER_PACKING: f64 = 768.0;
/// Tiles for fused statements that have no reason to want others.
const STREAMING_TILE: u32 = 2048;
/// About half a second. Kernels past it keep their loops in the order of the source.
const MAX_EFFORT: usize = 50_000;
const JAMMED_GROUPS: u32 = 8;
const PANEL_VECTORS: u32 = 8;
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
    effort: Cell<usize>,
}

pub(crate) enum Arrangement {
    Sequence(Vec<Arrangement>),
    /// A loop around all of `members`. With a tile of 1, it is the original loop.
    Shared {
        depth: usize,
        tile: u32,
        members: Vec<usize>,
        body: Box<Arrangement>,
    },
    Kernel(Box<Kernel>),
}

pub(crate) struct Kernel {
    pub members: Vec<usize>,
    pub group: Group,
    pub shape: Shape,
    pub cycles: f64,
}

/// The tile of each loop around a group, by depth; `None` while it is still to be chosen.
type Tiles = [Option<u32>];

impl Arrangement {
    pub fn kernels(&self) -> Vec<&Kernel> {
        match self {
            Self::Sequence(parts) => parts.iter().flat_map(Self::kernels).collect(),
            Self::Shared { body, .. } => body.kernels(),
            Self::Kernel(kernel) => vec![kernel],
        }
    }

    pub fn cycles(&self) -> f64 {
        self.kernels().iter().map(|kernel| kernel.cycles).sum()
    }

    pub fn costliest(&self) -> Option<&Kernel> {
        self.kernels().into_iter().max_by(|a, b| a.cycles.total_cmp(&b.cycles))
    }

    /// Whether the costliest kernel is deep, and yet has no parallel loop to fill a vector with.
    pub fn keeps_nested_recurrence(&self) -> bool {
        self.costliest().is_some_and(|kernel| {
            kernel.group.parallel.is_empty() && kernel.group.extents.len() > 1
        })
    }
}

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

    pub fn arrange(&self) -> Arrangement {
        self.sequence(&(0..self.skeleton.members.len()).collect_vec(), &[])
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

    fn carries(&self, members: &[usize], depth: usize) -> bool {
        self.open_edges(members, depth).any(|edge| edge.crosses.first() == Some(&depth))
    }

    fn share_loop(&self, members: &[usize], depth: usize) -> bool {
        members
            .iter()
            .all(|member| self.member(*member).shared_loops(self.member(members[0])) > depth)
    }

    fn is_perfect(&self, members: &[usize]) -> bool {
        members.iter().map(|member| &self.member(*member).loops).all_equal()
    }

    /// The loops from `depth` on that no open edge crosses.
    fn free_loops(&self, members: &[usize], depth: usize) -> Vec<usize> {
        let is_free = |inner: &usize| {
            !self.open_edges(members, depth).any(|edge| edge.crosses.contains(inner))
        };
        (depth..self.member(members[0]).loops.len()).filter(is_free).collect()
    }

    /// Groups that cannot be split, in an order that the edges allow and that is closest to the text.
    fn components(&self, members: &[usize], depth: usize) -> Vec<Vec<usize>> {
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

    fn sequence(&self, members: &[usize], tiles: &Tiles) -> Arrangement {
        let depth = tiles.len();
        let join = |a: &[usize], b: &[usize]| a.iter().chain(b).copied().sorted().collect_vec();
        let arrays = |members: &[usize]| {
            members
                .iter()
                .flat_map(|member| &self.member(*member).patterns)
                .map(|pattern| pattern.array)
                .collect_vec()
        };
        let share_data =
            |a: &[usize], b: &[usize]| arrays(a).iter().any(|array| arrays(b).contains(array));
        let kernels = self.components(members, depth).into_iter().coalesce(|a, b| {
            let both = join(&a, &b);
            let loses_nothing = || {
                [&a, &b]
                    .iter()
                    .all(|part| self.free_loops(part, depth) == self.free_loops(&both, depth))
            };
            if self.is_perfect(&both)
                && self.is_contiguous(&both, members)
                && share_data(&a, &b)
                && loses_nothing()
            {
                Ok(both)
            } else {
                Err((a, b))
            }
        });
        let fused = kernels.coalesce(|a, b| {
            let both = join(&a, &b);
            let is_parallel = self.share_loop(&both, depth) && !self.carries(&both, depth);
            if is_parallel && !self.is_perfect(&both) && share_data(&a, &b) {
                Ok(both)
            } else {
                Err((a, b))
            }
        });
        Arrangement::Sequence(fused.map(|group| self.fused(&group, tiles)).collect())
    }

    fn is_contiguous(&self, group: &[usize], members: &[usize]) -> bool {
        members.windows(group.len()).any(|window| window == group)
    }

    fn fused(&self, members: &[usize], tiles: &Tiles) -> Arrangement {
        let depth = tiles.len();
        if !self.is_perfect(members) {
            return self.shared(members, tiles);
        }
        let group = self.group(members, tiles);
        let effort = self.effort.get() + group.search_effort();
        self.effort.set(effort);
        let (shape, cycles) = if effort <= MAX_EFFORT {
            group.best()
        } else {
            (group.unmarked(), group.cycles(&group.unmarked()))
        };
        // With an outer loop kept in place, a loop that its dependences cross may become parallel.
        let is_freed =
            |inner: usize| !group.parallel.contains(&inner) && !self.carries(members, inner);
        let kept =
            (depth + 1..group.extents.len()).any(is_freed).then(|| self.shared(members, tiles));
        let kernel = Arrangement::Kernel(Box::new(Kernel {
            members: members.to_vec(),
            group,
            shape,
            cycles,
        }));
        kept.filter(|kept| kept.cycles() < cycles).unwrap_or(kernel)
    }

    fn shared(&self, members: &[usize], tiles: &Tiles) -> Arrangement {
        let depth = tiles.len();
        let inside = |tile| self.sequence(members, &[tiles, &[tile]].concat());
        let around = |tile| Arrangement::Shared {
            depth,
            tile,
            members: members.to_vec(),
            body: Box::new(inside(Some(tile))),
        };
        if self.carries(members, depth) || self.member(members[0]).extents[depth].is_tied {
            return around(1);
        }
        let untiled = inside(None);
        let Some(kernel) = untiled.costliest() else { return around(1) };
        let mut choices = vec![kernel.wished_tile(depth)];
        // A narrow panel stays in the cache while a sequential loop sweeps over it again and again.
        let is_swept = kernel.group.outer.iter().any(|outer| {
            outer.dimension > depth && outer.trips > 1.0 && self.carries(members, outer.dimension)
        });
        if is_swept && kernel.shape.vector.is_some_and(|(vector, _)| vector == depth) {
            choices.push(PANEL_VECTORS * native_lanes(&kernel.group.patterns, kernel.group.target));
        }
        choices
            .into_iter()
            .map(around)
            .min_by(|a, b| a.cycles().total_cmp(&b.cycles()))
            .expect("there is a choice")
    }

    fn group(&self, members: &[usize], tiles: &Tiles) -> Group {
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

impl Kernel {
    /// The tile that a loop shared with other statements should have for this kernel's sake.
    fn wished_tile(&self, depth: usize) -> u32 {
        let Self { shape, group, .. } = self;
        let shares_packing = shape.vector.is_some_and(|(vector, _)| {
            shape.packed.iter().any(|position| group.patterns[*position].moves_with(vector))
        });
        let rows = shape.jam.map_or(1.0, |(jam, _)| group.extents[jam].trips);
        let (unit, wish) = match (shape.vector, shape.jam) {
            (Some((vector, lanes)), _) if vector == depth => {
                (lanes, shape.vector_tile.unwrap_or(STREAMING_TILE))
            }
            (_, Some((jam, copies))) if jam == depth && shares_packing => {
                (shape.jam_tile.unwrap_or(copies), ROWS_PER_PACKING as u32)
            }
            (_, Some((jam, copies))) if jam == depth => (copies, copies * JAMMED_GROUPS),
            _ if shares_packing && shape.rows.last() == Some(&depth) => {
                (1, (ROWS_PER_PACKING / rows).ceil() as u32)
            }
            _ if shape.is_unmarked() && group.own.last() == Some(&depth) => (1, STREAMING_TILE),
            _ => (1, 1),
        };
        if shape.tile_of(depth) == Some(wish) {
            wish
        } else {
            crate::kernel::balanced(wish, unit, group.extents[depth])
        }
    }
}
