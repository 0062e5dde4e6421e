//! Distributes loops as far as the dependences allow, and fuses tiles where they share data.
//!
//! A loop that some statements share is either kept around them or, if it is parallel, tiled: its
//! tile loop stays, and the iterations of one tile move inwards to each statement's own kernel.

use itertools::Itertools;

use crate::arrange::around::{Around, Strip};
use crate::arrange::panels::PANEL_VECTORS;

use crate::kernel::choice::balanced;
use crate::kernel::group::Group;
use crate::kernel::shape::Shape;
use crate::nests::privatize::Temporary;
use crate::nests::problem::Problem;

/// How many rows should share one packing of an operand.
const ROWS_PER_PACKING: f64 = 768.0;
/// Tiles for fused statements that have no reason to want others.
const STREAMING_TILE: u32 = 2048;
/// About half a second. Kernels past it keep their loops in the order of the source.
const MAX_EFFORT: usize = 50_000;
const JAMMED_GROUPS: u32 = 8;

/// The kernels in a shared loop may each wish for a tile, unless another costs so many times more.
const MINOR_KERNEL: f64 = 4.0;
const MAX_WISHES: usize = 3;
/// What more loops must gain.
const STRIP_MARGIN: f64 = 1.1;

pub(crate) enum Arrangement {
    Sequence(Vec<Arrangement>),
    /// A loop around all of `members`. With a tile of 1, it is the original loop.
    Shared {
        depth: usize,
        tile: u32,
        members: Vec<usize>,
        body: Box<Arrangement>,
    },
    /// Added loops, outermost first, and what they are for.
    Strips {
        strips: Vec<Strip>,
        purpose: String,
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
            Self::Shared { body, .. } | Self::Strips { body, .. } => body.kernels(),
            Self::Kernel(kernel) => vec![kernel],
        }
    }

    pub fn cycles(&self) -> f64 {
        self.kernels().iter().map(|kernel| kernel.cycles).sum()
    }

    pub fn costliest(&self) -> Option<&Kernel> {
        self.kernels().into_iter().max_by(|a, b| a.cycles.total_cmp(&b.cycles))
    }

    /// Strips around this arrangement, if they beat the `plain` one.
    fn in_strips(self, strips: Vec<Strip>, purpose: String, plain: Self) -> Self {
        if self.cycles() * STRIP_MARGIN < plain.cycles() {
            Self::Strips { strips, purpose, body: Box::new(self) }
        } else {
            plain
        }
    }

    /// Whether the costliest kernel is deep, and yet has no parallel loop to fill a vector with.
    pub fn keeps_nested_recurrence(&self) -> bool {
        self.costliest().is_some_and(|kernel| {
            kernel.group.parallel.is_empty()
                && kernel.shape.is_unmarked()
                && kernel.group.extents.len() > 1
        })
    }
}

impl Problem<'_> {
    pub fn arrange(&self) -> Arrangement {
        self.sequence(&(0..self.skeleton.members.len()).collect_vec(), &Around::default())
    }

    fn sequence(&self, members: &[usize], around: &Around) -> Arrangement {
        let depth = around.depth();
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
        Arrangement::Sequence(self.streamed(&fused.collect_vec(), around))
    }

    /// Arranges each group, with one strip around neighbours that stream through the same array.
    fn streamed(&self, mut groups: &[Vec<usize>], around: &Around) -> Vec<Arrangement> {
        let (depth, mut parts) = (around.depth(), Vec::new());
        let each = |groups: &[Vec<usize>], around: &Around| {
            Arrangement::Sequence(groups.iter().map(|group| self.swept(group, around)).collect())
        };
        while !groups.is_empty() {
            let longer =
                (1..groups.len()).filter(|_| self.may_add_strips(around)).map_while(|last| {
                    Some((
                        last + 1,
                        self.fusing_strip([&groups[..last].concat(), &groups[last]], depth)?,
                    ))
                });
            let (count, strips) =
                longer.last().map_or((1, None), |(count, strip)| (count, Some(vec![strip])));
            let (run, rest) = groups.split_at(count);
            let plain = each(run, around);
            parts.push(match strips {
                Some(strips) => {
                    each(run, &around.with_strips(&strips, self.shared_streams(run, depth)))
                        .in_strips(strips, "fused by strips of rows".into(), plain)
                }
                None => plain,
            });
            groups = rest;
        }
        parts
    }

    fn may_add_strips(&self, around: &Around) -> bool {
        around.strips.is_empty() && around.tiles.iter().all(|tile| *tile == Some(1))
    }

    /// If the outer loop sweeps over the members' data again and again, does so a piece at a time.
    fn swept(&self, members: &[usize], around: &Around) -> Arrangement {
        let (depth, plain) = (around.depth(), self.fused(members, around));
        if !self.may_add_strips(around) || !self.carries(members, depth) {
            return plain;
        }
        let Some(Kernel { group, shape, .. }) = plain.costliest() else { return plain };
        if !group.outer.iter().any(|outer| outer.dimension == depth)
            && !shape.leading.contains(&depth)
        {
            return plain;
        }
        let panels = self.panels(members, depth, &plain).into_iter().map(|(across, strip)| {
            let copied = if strip.resident.is_some() { "packed " } else { "" };
            (format!("loop {across} in {copied}panels of {}", strip.width), vec![strip], 0.0)
        });
        let mut choices = panels.collect_vec();
        if choices.is_empty()
            && let Some((strips, cached)) = self.time_tiles(members, depth)
        {
            let sides = strips.iter().map(|strip| strip.width).join(" x ");
            choices.push((format!("the sweeps of loop {depth} tiled by {sides}"), strips, cached));
        }
        choices.into_iter().fold(plain, |best, (purpose, strips, cached)| {
            self.fused(members, &around.with_strips(&strips, cached))
                .in_strips(strips, purpose, best)
        })
    }

    fn is_contiguous(&self, group: &[usize], members: &[usize]) -> bool {
        members.windows(group.len()).any(|window| window == group)
    }

    fn fused(&self, members: &[usize], around: &Around) -> Arrangement {
        let depth = around.depth();
        if !self.is_perfect(members) {
            return self.shared(members, around);
        }
        let mut group = self.group(members, around);
        group.skew = self.skew(members, &group);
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
        let is_tile_parallel =
            group.own.iter().all(|own| *own >= depth || group.parallel.contains(own));
        let kept = (is_tile_parallel && (depth + 1..group.extents.len()).any(is_freed))
            .then(|| self.shared(members, around));
        let kernel = Arrangement::Kernel(Box::new(Kernel {
            members: members.to_vec(),
            group,
            shape,
            cycles,
        }));
        kept.filter(|kept| kept.cycles() < cycles).unwrap_or(kernel)
    }

    fn shared(&self, members: &[usize], around: &Around) -> Arrangement {
        let depth = around.depth();
        // Statements that only a temporary binds to a recurrence can run ahead of it by a tile.
        let parts = self
            .carries(members, depth)
            .then(|| self.components_with_copies(members, depth, depth + 1));
        let inside = |tile| match (&parts, around.with_tile(tile)) {
            (Some(parts), around) if tile != Some(1) => {
                let arranged = |part: &Vec<usize>| match self.carries(part, depth) {
                    true => self.fused(part, &around),
                    false => self.sequence(part, &around),
                };
                Arrangement::Sequence(parts.iter().map(arranged).collect())
            }
            (_, around) => self.sequence(members, &around),
        };
        let tiled = |tile| Arrangement::Shared {
            depth,
            tile,
            members: members.to_vec(),
            body: Box::new(inside(Some(tile))),
        };
        let can_be_tiled = parts.as_ref().is_none_or(|parts| {
            parts.len() > 1
                && parts.iter().all(|part| self.is_perfect(part) || !self.carries(part, depth))
        });
        // A strip has only some cells of a temporary array, so that cannot be private there.
        let is_cut = |temporary: &Temporary| {
            !temporary.sizes.is_empty()
                && temporary.depth > depth
                && members.contains(&temporary.users[0])
        };
        let cuts_temporary = !around.strips.is_empty() && self.temporaries.iter().any(is_cut);
        if !can_be_tiled || cuts_temporary || self.member(members[0]).extents[depth].is_tied {
            return tiled(1);
        }
        let untiled = inside(None);
        let Some(kernel) = untiled.costliest() else { return tiled(1) };
        let matters = |other: &&Kernel| other.cycles * MINOR_KERNEL >= kernel.cycles;
        let others = untiled
            .kernels()
            .into_iter()
            .filter(matters)
            .sorted_by(|a, b| b.cycles.total_cmp(&a.cycles));
        let mut choices =
            others.map(|kernel| kernel.wished_tile(depth)).unique().take(MAX_WISHES).collect_vec();
        choices.extend(parts.is_some().then_some(1));
        // A narrow panel stays in the cache while a sequential loop sweeps over it again and again.
        let is_swept = kernel.group.outer.iter().any(|outer| {
            outer.dimension > depth && outer.trips > 1.0 && self.carries(members, outer.dimension)
        });
        if is_swept && kernel.shape.vector.is_some_and(|(vector, _)| vector == depth) {
            let lanes = kernel.group.native_lanes();
            choices.extend(PANEL_VECTORS.map(|vectors| vectors * lanes));
        }
        choices
            .into_iter()
            .unique()
            .map(tiled)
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
