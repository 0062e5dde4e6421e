//! Distributes loops as far as the dependences allow, and fuses tiles where they share data.
//!
//! A loop that some statements share is either kept around them or, if it is parallel, tiled: its
//! tile loop stays, and the iterations of one tile move inwards to each statement's own kernel.

use std::cell::Cell;

use itertools::Itertools;

use crate::kernel::choice::balanced;
use crate::kernel::group::Group;
use crate::kernel::shape::Shape;
use crate::layout::around::{Around, Strips};
use crate::layout::arrangement::{Arrangement, Kernel};
use crate::layout::steps::{kernel_step, steps};
use crate::nests::privatize::Temporary;
use crate::nests::problem::Problem;
use crate::search::log::Log;

/// How many rows should share one packing of an operand.
const ROWS_PER_PACKING: f64 = 768.0;
/// Tiles for fused statements that have no reason to want others.
const STREAMING_TILE: u32 = 2048;
/// About half a second.
const MAX_EFFORT: usize = 50_000;
const JAMMED_GROUPS: u32 = 8;

/// The kernels in a shared loop may each wish for a tile, unless another costs so many times more.
const MINOR_KERNEL: f64 = 4.0;
const MAX_WISHES: usize = 3;
/// What more loops must gain.
const STRIP_MARGIN: f64 = 1.1;

/// The widths of panels that are tried.
const PANEL_VECTORS: [u32; 2] = [8, 4];
/// Enough for a jammed loop, and few enough to stay in the cache.
const STRIP_ROWS: u32 = 8;
const SWEEPS: u32 = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Breadth {
    Full,
    /// No strips, one tile for each loop, and only kernels that are quick to choose.
    Narrow,
}

struct Arranger<'a> {
    problem: &'a Problem,
    breadth: Breadth,
    /// Spent on searching for kernels, which isl's budget does not count.
    effort: Cell<usize>,
    log: &'a Log,
}

/// Arranges all that is open. A full search that takes too long is dropped whole, so that the answer
/// does not depend on what it visited first.
pub(crate) fn arrange(
    problem: &Problem,
    begun: &Arrangement,
    around: &Around,
    breadth: Breadth,
    log: &Log,
) -> Arrangement {
    let arranger = Arranger { problem, breadth, effort: Cell::new(0), log };
    let arrangement = begun.closed(around, |members, around| {
        arranger.sequence(&members.iter().copied().sorted().collect_vec(), around)
    });
    if arranger.is_spent() {
        return arrange(problem, begun, around, Breadth::Narrow, log);
    }
    arrangement
}

impl Arranger<'_> {
    fn is_spent(&self) -> bool {
        self.breadth == Breadth::Full && self.effort.get() > MAX_EFFORT
    }

    /// Strips around what `inside` arranges, if they beat the `plain` arrangement.
    fn in_strips(
        &self,
        strips: Strips,
        around: &Around,
        inside: impl FnOnce(&Around) -> Arrangement,
        plain: Arrangement,
    ) -> Arrangement {
        let body = Box::new(inside(&around.with_strips(&strips)));
        let stripped = self.noted(Arrangement::Strips(strips, body));
        if stripped.cycles() * STRIP_MARGIN < plain.cycles() { stripped } else { plain }
    }

    fn noted(&self, candidate: Arrangement) -> Arrangement {
        self.log.add(candidate.cycles(), || steps(self.problem, &candidate));
        candidate
    }

    fn sequence(&self, members: &[usize], around: &Around) -> Arrangement {
        let depth = around.depth();
        let join = |a: &[usize], b: &[usize]| a.iter().chain(b).copied().sorted().collect_vec();
        let arrays = |members: &[usize]| {
            members
                .iter()
                .flat_map(|member| &self.problem.member(*member).patterns)
                .map(|pattern| pattern.array)
                .collect_vec()
        };
        let share_data =
            |a: &[usize], b: &[usize]| arrays(a).iter().any(|array| arrays(b).contains(array));
        let kernels = self.problem.components(members, depth).into_iter().coalesce(|a, b| {
            let both = join(&a, &b);
            let loses_nothing = || {
                [&a, &b].iter().all(|part| {
                    self.problem.free_loops(part, depth) == self.problem.free_loops(&both, depth)
                })
            };
            if self.problem.is_perfect(&both)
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
            let is_parallel =
                self.problem.share_loop(&both, depth) && !self.problem.carries(&both, depth);
            if is_parallel && !self.problem.is_perfect(&both) && share_data(&a, &b) {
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
                    let shares =
                        self.problem.share_stream([&groups[..last].concat(), &groups[last]], depth);
                    let strips = shares
                        .then(|| self.problem.row_strips(&groups[..=last], depth, STRIP_ROWS));
                    Some((last + 1, strips??))
                });
            let (count, strips) =
                longer.last().map_or((1, None), |(count, strips)| (count, Some(strips)));
            let (run, rest) = groups.split_at(count);
            let plain = each(run, around);
            parts.push(match strips {
                Some(strips) => self.in_strips(strips, around, |around| each(run, around), plain),
                None => plain,
            });
            groups = rest;
        }
        parts
    }

    fn may_add_strips(&self, around: &Around) -> bool {
        let is_further_in = around.strips.iter().all(|strip| strip.outside < around.depth());
        self.breadth == Breadth::Full && around.takes_strips() && is_further_in
    }

    /// If the outer loop sweeps over the members' data again and again, does so a piece at a time.
    fn swept(&self, members: &[usize], around: &Around) -> Arrangement {
        let (depth, plain) = (around.depth(), self.fused(members, around));
        if !self.may_add_strips(around) || !self.problem.carries(members, depth) {
            return plain;
        }
        let Some(Kernel { group, shape, .. }) = plain.costliest() else { return plain };
        if !group.outer.iter().any(|outer| outer.dimension == depth)
            && !shape.leading.contains(&depth)
        {
            return plain;
        }
        let mut choices = self.panels(members, depth, &plain);
        // The blocks of a recurrence have been sized for the cache already.
        let first = self.problem.member(members[0]);
        let counts_blocks = !first.counters[depth].is_plain()
            && first.extents[depth].bound.is_none_or(|own| own < SWEEPS);
        if choices.is_empty() && !counts_blocks && !self.problem.sweeps_fresh_data(members, depth) {
            let sweeps = self.problem.sweeps(members, depth);
            choices.extend(sweeps.map(|sweeps| sweeps.tiled(SWEEPS, &sweeps.fitting_sides())));
        }
        choices.into_iter().fold(plain, |best, strips| {
            self.in_strips(strips, around, |around| self.fused(members, around), best)
        })
    }

    /// For each width, across a loop that the costliest kernel with one has in its lanes or copies.
    fn panels(&self, members: &[usize], depth: usize, plain: &Arrangement) -> Vec<Strips> {
        let free = self.problem.loops_free_of_copies(members, depth);
        let kernels = plain.kernels().into_iter().sorted_by(|a, b| b.cycles.total_cmp(&a.cycles));
        let mut groups = kernels.flat_map(|Kernel { group, shape, .. }| {
            [shape.vector, shape.jam].into_iter().flatten().map(move |own| (group, own))
        });
        let Some((group, (across, count))) = groups.find(|(_, (inner, _))| free.contains(inner))
        else {
            return Vec::new();
        };
        let (resident, lanes) =
            (self.problem.resident(members, depth, across), group.native_lanes());
        let unit = if resident.is_some() { lanes } else { count };
        let widths = PANEL_VECTORS.map(|vectors| (vectors * lanes).next_multiple_of(unit));
        let panels = |width| self.problem.panels(members, [depth, across], width, resident.clone());
        widths.into_iter().dedup().map(panels).collect()
    }

    /// The best shape, if there is time to look for it.
    fn shape(&self, members: &[usize], group: &Group) -> (Shape, f64) {
        self.effort.set(self.effort.get() + group.search_effort());
        let share = MAX_EFFORT / self.problem.skeleton.members.len() / group.extents.len().max(1);
        if self.is_spent() || self.breadth == Breadth::Narrow && group.search_effort() > share {
            return (group.unmarked(), group.cycles(&group.unmarked()));
        }
        for (shape, cycles) in self.log.is_kept().then(|| group.candidates()).into_iter().flatten()
        {
            self.log.add(cycles, || vec![kernel_step(self.problem, members, group, &shape)]);
        }
        group.best()
    }

    fn is_contiguous(&self, group: &[usize], members: &[usize]) -> bool {
        members.windows(group.len()).any(|window| window == group)
    }

    fn fused(&self, members: &[usize], around: &Around) -> Arrangement {
        let depth = around.depth();
        if !self.problem.is_perfect(members) {
            return self.shared(members, around);
        }
        let mut group = self.problem.group(members, around).with_short_twin();
        group.skew = self.problem.skew(members, &group);
        let (shape, cycles) = self.shape(members, &group);
        // With an outer loop kept in place, a loop that its dependences cross may become parallel.
        let is_freed = |inner: usize| {
            !group.parallel.contains(&inner) && !self.problem.carries(members, inner)
        };
        let is_tile_parallel =
            group.own.iter().all(|own| *own >= depth || group.parallel.contains(own));
        let kept = (is_tile_parallel && (depth + 1..group.extents.len()).any(is_freed))
            .then(|| self.shared(members, around));
        let kernel = Kernel { members: members.to_vec(), group, shape, cycles };
        kept.filter(|kept| kept.cycles() < cycles).unwrap_or(Arrangement::Kernel(kernel.into()))
    }

    fn shared(&self, members: &[usize], around: &Around) -> Arrangement {
        let depth = around.depth();
        // Statements that only a temporary binds to a recurrence can run ahead of it by a tile.
        let parts = self
            .problem
            .carries(members, depth)
            .then(|| self.problem.components_with_copies(members, depth, depth + 1));
        let inside = |tile| match (&parts, around.with_tile(tile)) {
            (Some(parts), around) if tile != Some(1) => {
                let arranged = |part: &Vec<usize>| match self.problem.carries(part, depth) {
                    true => self.fused(part, &around),
                    false => self.sequence(part, &around),
                };
                Arrangement::Sequence(parts.iter().map(arranged).collect())
            }
            (_, around) => self.sequence(members, &around),
        };
        let tiled =
            |tile| self.noted(Arrangement::shared(members, around, tile, inside(Some(tile))));
        let can_be_tiled = parts.as_ref().is_none_or(|parts| {
            parts.len() > 1
                && parts
                    .iter()
                    .all(|part| self.problem.is_perfect(part) || !self.problem.carries(part, depth))
        });
        // A strip has only some cells of a temporary array, so that cannot be private there. And
        // copies of it spare nothing in a loop that only repeats its work.
        let is_cut = |temporary: &Temporary| {
            !temporary.sizes.is_empty()
                && temporary.depth > depth
                && members.contains(&temporary.users[0])
        };
        let mut patterns = members.iter().flat_map(|member| &self.problem.member(*member).patterns);
        let only_repeats = !patterns.any(|pattern| pattern.moves_with(depth));
        let cuts_temporary = (only_repeats || !around.strips.is_empty())
            && self.problem.temporaries.iter().any(is_cut);
        if !can_be_tiled || cuts_temporary || self.problem.member(members[0]).extents[depth].is_tied
        {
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
            outer.dimension > depth
                && outer.trips > 1.0
                && self.problem.carries(members, outer.dimension)
        });
        if is_swept && kernel.shape.vector.is_some_and(|(vector, _)| vector == depth) {
            let lanes = kernel.group.native_lanes();
            choices.extend(PANEL_VECTORS.map(|vectors| vectors * lanes));
        }
        choices
            .into_iter()
            .unique()
            .take(if self.breadth == Breadth::Full { usize::MAX } else { 1 })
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
        if let Some(tile) = group.extents[depth].tile {
            tile
        } else if shape.tile_of(depth) == Some(wish) {
            wish
        } else {
            balanced(wish, unit, group.extents[depth])
        }
    }
}
