//! Distributes loops as far as the dependences allow, and fuses tiles where they share data.
//!
//! A loop that some statements share is either kept around them or, if it is parallel, tiled: its
//! tile loop stays, and the iterations of one tile move inwards to each statement's own kernel.

use itertools::Itertools;

use crate::cost::native_lanes;
use crate::kernel::{Group, Shape, balanced};
use crate::problem::{Problem, Tiles};

/// How many rows should share one packing of an operand.
const ROWS_PER_PACKING: f64 = 768.0;
/// Tiles for fused statements that have no reason to want others.
const STREAMING_TILE: u32 = 2048;
/// About half a second. Kernels past it keep their loops in the order of the source.
const MAX_EFFORT: usize = 50_000;
const JAMMED_GROUPS: u32 = 8;
const PANEL_VECTORS: u32 = 8;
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

impl Problem<'_> {
    pub fn arrange(&self) -> Arrangement {
        self.sequence(&(0..self.skeleton.members.len()).collect_vec(), &[])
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
            balanced(wish, unit, group.extents[depth])
        }
    }
}
