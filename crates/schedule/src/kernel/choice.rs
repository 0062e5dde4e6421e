//! Chooses the shape of the code for statements that share all their loops.

use std::cmp::Ordering;
use std::iter::once;

use itertools::{Itertools, iproduct};

use crate::cost::accesses::SHUFFLED_STRIDE;
use crate::cost::caches::USABLE_CACHE;
use crate::kernel::cycles::Caches;
use crate::kernel::group::Group;
use crate::kernel::shape::Shape;
use crate::profile::extents::Extent;
use crate::profile::pattern::Pattern;

/// Each copy of a row needs an address register.
const COPIES: [u32; 7] = [1, 2, 3, 4, 5, 6, 8];
const VECTORS: [u32; 6] = [1, 2, 3, 4, 6, 8];
/// Tiles of the outermost inner loop. The shortest serves loops that only stream through memory.
const INNER_TILES: [u32; 3] = [8, 64, 256];
/// How many overlapping vectors of a sliding window are shifted out of the same loads.
const SHIFTS: u32 = 4;
/// LLVM adds remainder loops and tests of its own, where it can vectorize at all.
const OWN_CODE_BONUS: f64 = 1.6;
/// The edges of a transposed tile are gathered, which for smaller elements takes a branch a lane.
const LEAST_GATHERED_BYTES: u32 = 4;
/// With its data at hand, a tile that takes so many times as long as the best so far is dropped.
const HOPELESS: f64 = 1.1;
const MAX_LANES: u32 = 128;
const MAX_VECTOR_TILE: u32 = 4096;
/// In groups of copies.
const JAM_TILE: u32 = 16;

impl Group {
    /// Roughly in proportion to the time that `best` takes.
    pub fn search_effort(&self) -> usize {
        (self.parallel.len() + 1).pow(2)
            * (self.own.len() - self.parallel.len() + 1)
            * self.patterns.len()
    }

    pub fn best(&self) -> (Shape, f64) {
        let cheapest = self.candidates().min_by(|a, b| a.1.total_cmp(&b.1));
        let (shape, _) = cheapest.expect("the loops can stay as they are");
        let cycles = self.cycles(&shape) * if shape.is_unmarked() { OWN_CODE_BONUS } else { 1.0 };
        (shape, cycles)
    }

    /// What shapes are compared by: the mean of their cycles with long and with short inner loops.
    fn weight(&self, shape: &Shape) -> f64 {
        self.weight_with(shape, Caches::Counted)
    }

    fn weight_with(&self, shape: &Shape, caches: Caches) -> f64 {
        let cycles = self.cycles_with(shape, caches);
        let short = self.short.as_ref().filter(|_| cycles.is_finite());
        short.map_or(cycles, |(short, times)| {
            (cycles * short.cycles_with(shape, caches) * times).sqrt()
        })
    }

    /// The best shape for each choice of vector, jammed and inner loops, with what it is taken to cost.
    pub fn candidates(&self) -> impl Iterator<Item = (Shape, f64)> {
        let sequential = self.sequential();
        // A loop that moves no cell of the program's only repeats its work, which lanes cannot spare.
        let moves = move |depth: usize| {
            self.in_memory.is_empty() || self.patterns.iter().any(|own| own.moves_with(depth))
        };
        let free = self.parallel.iter().copied();
        let free = free.filter(move |depth| !self.extents[*depth].is_tied && moves(*depth));
        let vectors = free.clone().map(Some).chain([None]);
        let jams = free.filter(|_| self.may_jam).map(Some).chain([None]);
        let movable = sequential.iter().filter(|depth| **depth < self.private_from).count();
        let choices =
            iproduct!(vectors, jams, 0..=movable).filter(|(vector, jam, _)| vector != jam);
        let unmarked = (self.unmarked(), self.weight(&self.unmarked()) * OWN_CODE_BONUS);
        let mut least = unmarked.1;
        let tiled = choices.filter_map(move |(vector, jam, first_inner)| {
            // The best register tile hardly depends on the cache tiles, so they are chosen in turn.
            // The largest come first, as they are the likeliest to make the others hopeless.
            let tiles = self.register_tiles(vector, jam, &sequential[first_inner..]).collect_vec();
            let usual = tiles.into_iter().rev().filter_map(|tile| {
                let found = self.cheapest(&tile, INNER_TILES.last().copied(), least)?;
                least = least.min(found.1);
                Some(found)
            });
            let (tile, _) = usual.min_by(|a, b| a.1.total_cmp(&b.1).then(Ordering::Greater))?;
            let inner_tiles = INNER_TILES.into_iter().map(Some).chain([None]);
            let each = inner_tiles.filter_map(|size| self.cheapest(&tile, size, f64::INFINITY));
            let best = each.min_by(|a, b| a.1.total_cmp(&b.1))?;
            least = least.min(best.1);
            Some(best)
        });
        let rows = COPIES[1..].iter().filter(|_| self.may_jam);
        let interleaved = rows.filter_map(|copies| self.interleaved(*copies));
        once(unmarked).chain(tiled).chain(interleaved.map(|shape| {
            let cycles = self.weight(&shape);
            (shape, cycles)
        }))
    }

    /// The other loops in their places around a vector loop, a jammed loop and the `inner` ones.
    pub fn loops_around(
        &self,
        vector: Option<usize>,
        jam: Option<usize>,
        inner: &[usize],
    ) -> Shape {
        let is_operand = |pattern: &&Pattern| {
            vector.is_some_and(|vector| pattern.moves_with(vector)) && !self.changes(pattern)
        };
        let operands = || self.patterns.iter().filter(is_operand);
        let is_reused = !inner.is_empty() || operands().any(|operand| is_strided(operand, vector));
        let is_row = |depth: &usize| {
            self.parallel.contains(depth)
                && is_reused
                && !operands().any(|pattern| pattern.moves_with(*depth))
        };
        let others = self
            .own
            .iter()
            .copied()
            .filter(|depth| ![vector, jam].contains(&Some(*depth)) && !inner.contains(depth));
        let (rows, leading) = others.partition(is_row);
        Shape { leading, rows, inner: inner.to_vec(), ..Shape::default() }
    }

    fn register_tiles(
        &self,
        vector: Option<usize>,
        jam: Option<usize>,
        inner: &[usize],
    ) -> impl Iterator<Item = Shape> {
        let native = self.native_lanes();
        let needed = vector.map_or(0, |vector| {
            self.extents[vector].bound.map_or(MAX_LANES, |bound| bound.next_multiple_of(native))
        });
        // A short loop of unknown length is likely a multiple of a power of two.
        let open = vector.map(|vector| self.extents[vector]).filter(|own| own.bound.is_none());
        let is_wasteful = move |lanes: u32| {
            !lanes.is_power_of_two() && open.is_some_and(|own| own.trips < f64::from(4 * lanes))
        };
        let widths = VECTORS
            .into_iter()
            .map(move |vectors| vectors * native)
            .filter(move |lanes| *lanes <= needed.min(MAX_LANES) && !is_wasteful(*lanes));
        // Without inner loops or a vector loop, nothing would run across the copies.
        let scalar = (jam.is_some() && vector.is_some() == inner.is_empty()).then_some(1);
        let copies = COPIES.into_iter().filter(move |copies| (*copies > 1) == jam.is_some());

        let loops = self.loops_around(vector, jam, inner);
        let unrolls = [None].into_iter().chain(
            vector
                .zip(inner.last())
                .and_then(|(vector, last)| self.unrolling(vector, *last))
                .map(Some),
        );
        iproduct!(widths.chain(scalar), copies, unrolls).map(move |(lanes, copies, unroll)| Shape {
            unroll,
            vector: vector.map(|depth| (depth, lanes)),
            jam: jam.map(|depth| (depth, copies)),
            ..loops.clone()
        })
    }

    /// Unrolled, the last loop reads neighbouring columns, or overlapping vectors, that can move together.
    fn unrolling(&self, vector: usize, last: usize) -> Option<u32> {
        let counts =
            self.patterns.iter().filter(|pattern| pattern.strides[last] == 1.0).filter_map(
                |pattern| {
                    let bytes = pattern.element_bytes as u32;
                    match pattern.strides[vector] {
                        1.0 => self.machine.shifts_vectors(bytes).then_some(SHIFTS),
                        stride => (stride > SHUFFLED_STRIDE && bytes >= LEAST_GATHERED_BYTES)
                            .then(|| self.machine.transposed_columns(bytes)),
                    }
                },
            );
        counts.max().filter(|count| *count > 1 && self.extents[last].trips >= f64::from(2 * count))
    }

    pub fn changes(&self, pattern: &Pattern) -> bool {
        self.changing.iter().any(|other| {
            other.array == pattern.array
                && (other.is_same_cell(pattern) || other.subscripts.is_none())
        })
    }

    /// Rows of a recurrence side by side, so that their chains overlap.
    pub fn interleaved(&self, copies: u32) -> Option<Shape> {
        let ([leading @ .., rows, last], Some(skew)) = (self.own.as_slice(), self.skew) else {
            return None;
        };
        let (leading, inner) = (leading.to_vec(), vec![*last]);
        Some(Shape { jam: Some((*rows, copies)), leading, inner, skew, ..Shape::default() })
    }

    /// The best way to tile and pack around a register tile, if that fits the registers and could
    /// beat a weight of `least`.
    fn cheapest(&self, tile: &Shape, inner_tile: Option<u32>, least: f64) -> Option<(Shape, f64)> {
        let Some((vector, lanes)) = tile.vector else {
            return Some((tile.clone(), self.weight(tile)))
                .filter(|(_, cycles)| cycles.is_finite());
        };
        let inner_tile = inner_tile
            .zip(tile.inner.first().filter(|depth| **depth < self.private_from))
            .map(|(size, depth)| balanced(size, tile.unroll.unwrap_or(1), self.extents[*depth]));
        let depth_of = |depth: &usize| {
            if Some(depth) == tile.inner.first() { inner_tile } else { self.extents[*depth].bound }
        };
        let is_bounded = tile.inner.iter().all(|depth| depth_of(depth).is_some());
        // A tile of the inner loop is of use only if other iterations come between its turns.
        let has_others = self.extents[vector].trips > lanes.into()
            || tile.jam.is_some()
            || !tile.rows.is_empty();
        let is_cut = |size: &u32| {
            has_others
                && !(self.extents[tile.inner[0]].is_exact
                    && self.extents[tile.inner[0]].trips <= (*size).into())
        };
        let plain = Shape {
            vector_tile: None,
            inner_tile: inner_tile.filter(is_cut),
            jam_tile: None,
            packed: Vec::new(),
            ..tile.clone()
        };

        let is_reused = |pattern: &Pattern, along: usize, across: Option<usize>| {
            !self.changes(pattern)
                && pattern.subscripts.is_some()
                && pattern.must
                && pattern.moves_with(along)
                && !across.is_some_and(|depth| pattern.moves_with(depth))
        };
        let jam = tile.jam.map(|(depth, _)| depth);
        let operands =
            self.patterns.iter().positions(|pattern| is_reused(pattern, vector, jam)).collect_vec();
        let column_bytes = |pattern: &Pattern| {
            let lengths = tile
                .inner
                .iter()
                .filter(|depth| pattern.moves_with(**depth))
                .map(|depth| depth_of(depth).map_or(self.extents[*depth].trips, f64::from));
            lengths.product::<f64>() * pattern.element_bytes
        };
        let column: f64 =
            operands.iter().map(|position| column_bytes(&self.patterns[*position])).sum();
        let columns =
            (f64::from(self.machine.l2_bytes) * USABLE_CACHE * 0.8 / column.max(1.0)) as u32;
        let vector_tile = balanced(columns.min(MAX_VECTOR_TILE), lanes, self.extents[vector]);
        let mut shapes = vec![plain.clone()];
        let strides = |position: &usize| is_strided(&self.patterns[*position], Some(vector));
        if (!tile.inner.is_empty() || operands.iter().any(strides))
            && (jam.is_some() || !tile.rows.is_empty())
        {
            shapes.push(Shape { vector_tile: Some(vector_tile), ..plain });
        }
        if self.may_pack && is_bounded && shapes.len() > 1 && lanes > 1 {
            let moves_inside = |position: &usize| {
                tile.inner.iter().any(|depth| self.patterns[*position].moves_with(*depth))
                    || (tile.inner.is_empty() && strides(position))
            };
            let mut packing = Shape {
                inner_tile,
                packed: operands.into_iter().filter(moves_inside).collect(),
                ..shapes[1].clone()
            };
            shapes.push(packing.clone());
            if let Some((jam, copies)) = tile.jam {
                let strides_inside = |pattern: &Pattern| {
                    tile.inner.last().is_some_and(|depth| pattern.strides[*depth] > 8.0)
                };
                packing.packed.extend(self.patterns.iter().positions(|pattern| {
                    is_reused(pattern, jam, Some(vector)) && strides_inside(pattern)
                }));
                shapes.push(Shape {
                    jam_tile: Some(balanced(JAM_TILE * copies, copies, self.extents[jam])),
                    ..packing
                });
            }
        }
        shapes.dedup_by(|a, b| a.packed == b.packed && a.vector_tile == b.vector_tile);
        // The last has the most operands packed, and so the quickest core.
        if self.weight_with(shapes.last()?, Caches::Ignored) > least * HOPELESS {
            return None;
        }
        shapes
            .into_iter()
            .map(|shape| (self.weight(&shape), shape))
            .filter(|(cycles, _)| cycles.is_finite())
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(cycles, shape)| (shape, cycles))
    }
}

fn is_strided(pattern: &Pattern, vector: Option<usize>) -> bool {
    vector.is_some_and(|vector| pattern.strides[vector] > SHUFFLED_STRIDE)
}

/// A tile of at most about `size`, in whole `unit`s, that leaves no small last tile of a known extent.
pub(crate) fn balanced(size: u32, unit: u32, extent: Extent) -> u32 {
    let size = (size / unit).max(1) * unit;
    extent.bound.filter(|_| size > INNER_TILES[0]).map_or(size, |bound| {
        bound.div_ceil(bound.div_ceil(size + size / 8)).next_multiple_of(unit)
    })
}
