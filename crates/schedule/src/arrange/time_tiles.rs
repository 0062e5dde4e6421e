//! Tiles a loop that sweeps over the same arrays again and again.
//!
//! A tile runs several sweeps over a box of cells that fits the cache. The box slides back at each
//! sweep by as far as the dependences reach, so that it needs nothing from a later tile.

use itertools::Itertools;
use jscop_expr::Expr;

use crate::arrange::around::Strip;
use crate::nests::edges::Advance;
use crate::nests::placing::{Placing, moves_from};
use crate::nests::problem::Problem;
use crate::nests::shifts::{Gap, Shifts};
use crate::profile::pattern::Pattern;

const MAX_SLOPE: i128 = 16;
const SWEEPS: u32 = 32;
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

impl Problem<'_> {
    /// The strips for the loop at `depth`, and the share of their data that stays in the cache.
    pub fn time_tiles(&self, members: &[usize], depth: usize) -> Option<(Vec<Strip>, f64)> {
        let in_space = |pattern: &Pattern| {
            let subscripts = pattern.subscripts.iter().flatten();
            subscripts.filter(|subscript| moves_from(subscript, depth + 1)).count()
        };
        let rank = members.iter().filter_map(|member| self.output(*member)).map(in_space).max()?;
        let is_full = |pattern: &&Pattern| in_space(pattern) >= rank;
        let patterns = members.iter().flat_map(|member| &self.member(*member).patterns);
        let is_written =
            |array| patterns.clone().any(|write| write.is_write && write.array == array);
        // A sweep through fresh data gains nothing from the one before.
        if patterns
            .clone()
            .filter(is_full)
            .any(|read| read.moves_with(depth) && !is_written(read.array))
        {
            return None;
        }
        let direction = |axis| self.direction(members, depth, axis, rank);
        let first = (rank > 0).then(|| direction(0))??;
        let directions = [Some(first)].into_iter().chain((1..rank).map(direction)).collect_vec();

        let planes = patterns.filter(is_full).unique_by(|pattern| {
            let subscripts = pattern.subscripts.iter().flatten();
            let fixed = subscripts.filter(|subscript| !moves_from(subscript, depth + 1));
            (pattern.array, fixed.collect_vec())
        });
        let (cell_bytes, element) = planes.fold((0.0, 1.0), |(sum, widest), pattern| {
            (sum + pattern.element_bytes, f64::max(widest, pattern.element_bytes))
        });
        let deepest = members.iter().max_by_key(|member| self.member(**member).loops.len())?;
        let row = self.member(*deepest).extents.get(depth + rank)?.bound;
        let widths = self.box_sides(rank, cell_bytes, element, row);

        let time = Expr::dim(depth);
        let strip = |width, positions| Strip { outside: depth, width, positions, resident: None };
        let mut strips = vec![strip(SWEEPS, members.iter().map(|m| (*m, time.clone())).collect())];
        let mut fetched = 1.0 / f64::from(SWEEPS);
        let slides = directions.iter().flatten().any(|direction| direction.slope > 0);
        for (axis, (direction, width)) in directions.into_iter().zip(widths).enumerate() {
            let (Some(Direction { placing, shifts, slope }), Some(width)) = (direction, width)
            else {
                continue;
            };
            // The first direction slides on through all sweeps, which lets threads form a wavefront.
            // The others start afresh in each tile, so that a short row is not cut at all.
            let sweep = if axis == 0 { time.clone() } else { time.modulo(SWEEPS.into()) };
            strips
                .push(strip(width, placing.positions(|leader| &sweep * slope + shifts.of(leader))));
            fetched += slope as f64 / f64::from(width);
        }
        if !slides {
            strips.remove(0);
        }
        (!strips.is_empty()).then_some((strips, (1.0 - fetched).max(0.0)))
    }

    /// `None` for a side that is as long as the array's. `row` is the known length of the last one.
    fn box_sides(
        &self,
        rank: usize,
        cell_bytes: f64,
        element_bytes: f64,
        row: Option<u32>,
    ) -> Vec<Option<u32>> {
        let machine = self.scop.machine();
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
