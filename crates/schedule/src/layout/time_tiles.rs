//! `time-tile`: tiles a loop that sweeps over the same arrays again and again.
//!
//! A tile runs several sweeps over a box of cells that fits the cache. The box slides back at each
//! sweep by as far as the dependences reach, so that it needs nothing from a later tile.
//!
//! ```text
//! for t in 0..steps                for u in 0..steps / 32, for b in boxes of 256 cells
//!   for i in 1..n - 1          =>    for t in 32u..32u + 32
//!     a[t + 1][i] = f(                 for i in 256b - t..256b + 256 - t
//!       a[t][i - 1..i + 1])              a[t + 1][i] = f(a[t][i - 1..i + 1])
//! ```

use itertools::Itertools;
use jscop_expr::Expr;

use crate::layout::around::{Strip, Strips};
use crate::nests::edges::Advance;
use crate::nests::placing::{Placing, moves_from};
use crate::nests::problem::Problem;
use crate::nests::shifts::{Gap, Shifts};
use crate::profile::pattern::Pattern;

const MAX_SLOPE: i128 = 16;
/// The share of the cache that a box is to fill.
const CACHE_SHARE: f64 = 0.45;
/// The bytes in a row of a box with two sides, and with more.
const ROW_BYTES: [f64; 2] = [6144.0, 2048.0];
/// Rows end on whole groups of vectors.
const ROW_UNIT: u32 = 64;

/// A direction along which the dependences reach only a short way.
struct Direction {
    placing: Placing,
    shifts: Shifts,
    /// How far the box slides back at each sweep.
    slope: i128,
}

/// A loop that sweeps over a grid, with a direction for each dimension of that which can be cut.
pub(crate) struct Sweeps<'a> {
    problem: &'a Problem,
    members: &'a [usize],
    depth: usize,
    directions: Vec<Option<Direction>>,
}

/// How many of the subscripts move within one sweep.
fn rank(pattern: &Pattern, depth: usize) -> usize {
    pattern.subscripts.iter().flatten().filter(|own| moves_from(own, depth + 1)).count()
}

impl Problem {
    fn grid_rank(&self, members: &[usize], depth: usize) -> Option<usize> {
        let outputs = members.iter().filter_map(|member| self.output(*member));
        outputs.map(|output| rank(output, depth)).max().filter(|rank| *rank > 0)
    }

    /// The members' accesses to the whole grid.
    fn grids<'a>(
        &'a self,
        members: &'a [usize],
        depth: usize,
    ) -> impl Iterator<Item = &'a Pattern> {
        let full = self.grid_rank(members, depth).unwrap_or(usize::MAX);
        let patterns = members.iter().flat_map(|member| &self.member(*member).patterns);
        patterns.filter(move |pattern| rank(pattern, depth) >= full)
    }

    /// Such a sweep gains nothing from the one before.
    pub fn sweeps_fresh_data(&self, members: &[usize], depth: usize) -> bool {
        let patterns = members.iter().flat_map(|member| &self.member(*member).patterns);
        let is_written = |array| patterns.clone().any(|own| own.is_write && own.array == array);
        self.grids(members, depth).any(|read| read.moves_with(depth) && !is_written(read.array))
    }

    /// `None` unless the dependences reach only a short way along the grid's first dimension.
    pub fn sweeps<'a>(&'a self, members: &'a [usize], depth: usize) -> Option<Sweeps<'a>> {
        let rank = self.grid_rank(members, depth)?;
        let direction = |axis| self.direction(members, depth, axis, rank);
        let directions =
            [Some(direction(0)?)].into_iter().chain((1..rank).map(direction)).collect();
        Some(Sweeps { problem: self, members, depth, directions })
    }

    /// An instance lies where the cell does that it writes.
    fn direction(
        &self,
        members: &[usize],
        depth: usize,
        axis: usize,
        rank: usize,
    ) -> Option<Direction> {
        let placing = Placing::new(self, members, depth, |member| {
            let subscripts = self.output(member)?.subscripts.as_ref()?;
            let moving = subscripts.iter().filter(|subscript| moves_from(subscript, depth + 1));
            // A statement for the border leaves some subscripts fixed.
            let place = match moving.collect_vec() {
                moving if moving.len() == rank => moving[axis],
                _ => &subscripts[subscripts.len().checked_sub(rank)? + axis],
            };
            Some(place.clone())
        })?;
        let (mut within, mut across) = (Vec::new(), Vec::new());
        for link in self.binding_links(members) {
            for (part, gaps) in
                [(link.across(depth), &mut across), (link.within(depth + 1), &mut within)]
            {
                gaps.push(placing.gap(&part).filter(|gap| gap.advance != Advance::Unbounded)?);
            }
        }
        let (slope, shifts) = (0..=MAX_SLOPE).find_map(|slope| {
            let slid = across.iter().map(|gap| match gap.advance {
                Advance::AtLeast(least) => Gap { advance: Advance::AtLeast(least + slope), ..*gap },
                _ => *gap,
            });
            Some((slope, Shifts::find(&slid.chain(within.iter().copied()).collect_vec())?))
        })?;
        Some(Direction { placing, shifts, slope })
    }
}

impl Sweeps<'_> {
    /// For each dimension of the grid, whether it can be cut.
    pub fn can_cut(&self) -> impl Iterator<Item = bool> {
        self.directions.iter().map(Option::is_some)
    }

    /// Tiles of so many sweeps over a box with these sides. `None` stands for the grid's whole side.
    pub fn tiled(&self, count: u32, sides: &[Option<u32>]) -> Strips {
        let Self { problem, members, depth, ref directions } = *self;
        let time = Expr::dim(depth);
        let strip = |width, positions| Strip { outside: depth, width, positions, resident: None };
        let mut strips = vec![strip(count, members.iter().map(|m| (*m, time.clone())).collect())];
        let mut fetched = 1.0 / f64::from(count);
        let slides = directions.iter().flatten().any(|direction| direction.slope > 0);
        for (axis, (direction, width)) in directions.iter().zip(sides.iter().copied()).enumerate() {
            let (Some(Direction { placing, shifts, slope }), Some(width)) = (direction, width)
            else {
                continue;
            };
            // The first direction slides on through all sweeps, which lets threads form a wavefront.
            // The others start afresh in each tile, so that a short row is not cut at all.
            let sweep = if axis == 0 { time.clone() } else { time.modulo(count.into()) };
            strips.push(strip(
                width,
                placing.positions(|leader| &sweep * *slope + shifts.of(leader)),
            ));
            fetched += *slope as f64 / f64::from(width);
        }
        if !slides && strips.len() > 1 {
            strips.remove(0);
        }
        let side = |side: &Option<u32>| side.map_or("all".into(), |side| side.to_string());
        let (names, sides) = (problem.group_name(members), sides.iter().map(side).join(" "));
        let widths = strips.iter().map(|strip| strip.width).join(" x ");
        Strips {
            loops: strips,
            cached: (1.0 - fetched).max(0.0),
            step: format!("time-tile {names}.{depth} {count} {sides}"),
            purpose: format!("the sweeps of loop {depth} tiled by {widths}"),
        }
    }

    /// Those of a box that fits the cache.
    pub fn fitting_sides(&self) -> Vec<Option<u32>> {
        let sides = self.box_sides().into_iter().zip(self.can_cut());
        sides.map(|(side, can_cut)| side.filter(|_| can_cut)).collect()
    }

    fn box_sides(&self) -> Vec<Option<u32>> {
        let Self { problem, members, depth, .. } = *self;
        let (machine, rank) = (problem.machine, self.directions.len());
        let planes = problem.grids(members, depth).unique_by(|pattern| {
            let subscripts = pattern.subscripts.iter().flatten();
            let fixed = subscripts.filter(|subscript| !moves_from(subscript, depth + 1));
            (pattern.array, fixed.collect_vec())
        });
        let (cell_bytes, element_bytes) = planes.fold((0.0, 1.0), |(sum, widest), pattern| {
            (sum + pattern.element_bytes, f64::max(widest, pattern.element_bytes))
        });
        let deepest =
            members.iter().map(|own| problem.member(*own)).max_by_key(|own| own.loops.len());
        let row = deepest.and_then(|member| member.extents.get(depth + rank)?.bound);
        let whole_units = |cells: f64| (cells as u32 / ROW_UNIT).max(1) * ROW_UNIT;
        if rank == 1 {
            return vec![Some(whole_units(f64::from(machine.l1_bytes) * CACHE_SHARE / cell_bytes))];
        }
        let wish = whole_units(ROW_BYTES[usize::from(rank > 2)] / element_bytes);
        let whole_row = row.filter(|row| *row <= 2 * wish);
        let rows = f64::from(machine.l2_bytes) * CACHE_SHARE
            / cell_bytes
            / f64::from(whole_row.unwrap_or(wish));
        let side =
            (rows.powf(1.0 / (rank - 1) as f64) as u32).clamp(4, 64).next_multiple_of(2) / 4 * 4;
        let mut sides = vec![Some(side); rank - 1];
        sides.push(whole_row.is_none().then_some(wish));
        sides
    }
}
