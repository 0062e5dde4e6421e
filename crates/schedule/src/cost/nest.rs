//! The cost model: cycles for one nest of loops around some statements.
//!
//! The innermost tile is bound by arithmetic, by loads and stores, or by the latency of its
//! accumulators. Each cache adds the traffic of the outermost loops whose data does not fit in it.

use itertools::Itertools;
use jscop_schema::Target;

use crate::profile::pattern::{Pattern, Work};

const LINE_BYTES: f64 = 64.0;
/// What does not depend on the inner loops: bounds, masks, and a mispredicted exit.
const LOOP_ENTRY_CYCLES: f64 = 8.0;
/// From a store to the load that waits for it.
const FORWARDING_CYCLES: f64 = 5.0;
/// How far the processor looks ahead.
const WINDOW_OPERATIONS: f64 = 400.0;
/// Up to this stride, a vector is picked out of whole loads.
pub(crate) const SHUFFLED_STRIDE: f64 = 4.0;
/// Stores that take turns between rows cannot share their cache lines, and cost so much more.
const INTERLEAVED_STORES: f64 = 4.0;
/// So do stores down a column.
const SCATTERED_STORES: f64 = 2.0;
/// For each lane.
const GATHER_SLOTS: f64 = 6.0;
const SHUFFLE_SLOTS: f64 = 0.6;
/// The share of a cache that data can count on.
pub(crate) const USABLE_CACHE: f64 = 0.65;
/// Rows a power of two apart share few of the sets, so scattered data needs more room.
const COLLISIONS: f64 = 2.0;
/// More streams than this, and the prefetcher loses track.
const PREFETCHED_STREAMS: f64 = 16.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Loop {
    pub dimension: usize,
    pub trips: f64,
}

/// The innermost block of straight code.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tile {
    /// The dimension and the number of lanes.
    pub vector: Option<(usize, u32)>,
    /// The dimension and the number of copies.
    pub jam: Option<(usize, u32)>,
    /// The dimension whose consecutive iterations share their loads, and how many do.
    pub unroll: Option<(usize, u32)>,
    /// Whether each iteration of the innermost loop waits for the one before.
    pub is_recurrence: bool,
}

pub(crate) struct Nest<'a> {
    /// No two have the same cell and kind.
    pub patterns: &'a [Pattern],
    /// Which patterns read from a copy that is laid out as the tile reads it.
    pub packed: &'a [usize],
    pub work: Work,
    /// Outermost first, without the tile's lanes and copies.
    pub loops: &'a [Loop],
    pub tile: Tile,
    /// The share of the data that is in the second-level cache beforehand.
    pub cached: f64,
    pub target: Target,
}

/// The lanes of one machine vector.
pub(crate) fn native_lanes(patterns: &[Pattern], target: Target) -> u32 {
    let widest = patterns.iter().map(|pattern| pattern.element_bytes).fold(1.0, f64::max);
    target.lanes(widest as u32).min(32)
}

impl Nest<'_> {
    fn lanes(&self) -> f64 {
        self.tile.vector.map_or(1.0, |(_, lanes)| lanes.into())
    }

    fn vectors(&self) -> f64 {
        (self.lanes() / f64::from(native_lanes(self.patterns, self.target))).ceil()
    }

    fn copies(&self) -> f64 {
        self.tile.jam.map_or(1.0, |(_, copies)| copies.into())
    }

    fn in_lanes(&self, pattern: &Pattern) -> bool {
        self.tile.vector.is_some_and(|(dimension, _)| pattern.moves_with(dimension))
    }

    fn in_copies(&self, pattern: &Pattern) -> bool {
        self.tile.jam.is_some_and(|(dimension, _)| pattern.moves_with(dimension))
    }

    /// How many registers' worth of a pattern one tile touches.
    fn pieces(&self, pattern: &Pattern) -> f64 {
        (if self.in_lanes(pattern) { self.vectors() } else { 1.0 })
            * if self.in_copies(pattern) { self.copies() } else { 1.0 }
    }

    /// For how many tiles in a row the pattern stays where it is.
    fn stay(&self, pattern: &Pattern) -> f64 {
        self.loops
            .iter()
            .rev()
            .take_while(|inner| !pattern.moves_with(inner.dimension))
            .map(|inner| inner.trips)
            .product()
    }

    /// The load or store slots for all of a pattern's pieces, and the slots for shuffling them.
    fn memory_slots(&self, position: usize) -> (f64, f64) {
        let (pattern, pieces) = (&self.patterns[position], self.pieces(&self.patterns[position]));
        // Jammed copies find most of a neighbouring row loaded.
        let is_beside = |along: Option<(usize, u32)>| {
            along.is_some_and(|(depth, _)| pattern.beside == Some(depth))
        };
        let fresh = if is_beside(self.tile.jam) { pieces / self.copies() } else { pieces };
        let Some((vector, _)) =
            self.tile.vector.filter(|_| self.in_lanes(pattern) && !self.packed.contains(&position))
        else {
            let leaves_line = |inner: &Loop| {
                pattern.strides[inner.dimension] * pattern.element_bytes >= LINE_BYTES
            };
            let is_scattered = pattern.is_write && self.loops.last().is_some_and(leaves_line);
            return (if is_scattered { SCATTERED_STORES * fresh } else { fresh }, 0.0);
        };
        let (lanes, bytes) = (self.lanes() / self.vectors(), pattern.element_bytes as u32);
        let along_row = |along: Option<(usize, u32)>| {
            along.filter(|(depth, _)| pattern.strides[*depth] == 1.0).map(|(_, count)| count)
        };
        let columns = self.target.transposed_columns(bytes);
        let is_transposed = [self.tile.unroll, self.tile.jam]
            .into_iter()
            .filter_map(along_row)
            .any(|count| count.is_multiple_of(columns));
        // A full vector that is not aligned takes two cache lines.
        let unaligned = 1.0 + f64::from(self.target.vector_bits) / 512.0 * 0.8;
        let shifts = self.target.shifts_vectors(bytes) && !pattern.is_write;
        let takes_turns = pattern.is_write && self.in_copies(pattern) && self.stay(pattern) == 1.0;
        let turns = if takes_turns { INTERLEAVED_STORES } else { 1.0 };
        match (pattern.strides[vector], along_row(self.tile.unroll)) {
            (1.0, Some(count)) if shifts => (
                unaligned * fresh * (1.0 + 1.0 / self.vectors()) / f64::from(count),
                SHUFFLE_SLOTS * fresh,
            ),
            (1.0, _) if shifts && is_beside(self.tile.vector) => {
                (unaligned * fresh / self.vectors() / 2.0, SHUFFLE_SLOTS * fresh)
            }
            (1.0, _) => (turns * unaligned * fresh, 0.0),
            (..=SHUFFLED_STRIDE, _) => (3.0 * pattern.strides[vector] * fresh, 0.0),
            _ if self.is_uncertain(pattern.array) => (GATHER_SLOTS * lanes * pieces, 0.0),
            // What the last iteration wrote is still in its register.
            _ if is_transposed && self.follows_write(pattern) => {
                (lanes / f64::from(columns) * fresh, 0.0)
            }
            _ if is_transposed => {
                let pieces_of_rows = lanes / f64::from(columns)
                    * match (pattern.is_write, self.is_updated(pattern)) {
                        (true, true) => 1.0,
                        (true, false) => turns,
                        (false, _) => 2.0,
                    };
                (pieces_of_rows * fresh, (f64::from(columns.ilog2()) + 1.0) * SHUFFLE_SLOTS * fresh)
            }
            _ => (1.5 * lanes * fresh, lanes * SHUFFLE_SLOTS * fresh),
        }
    }

    /// Its cells move one by one, under masks.
    fn is_uncertain(&self, array: usize) -> bool {
        let mut own = self.patterns.iter().filter(|pattern| pattern.array == array);
        own.any(|pattern| !pattern.must && self.stay(pattern) == 1.0)
    }

    /// Whether its cell is read too, so that a store finds the line at hand.
    fn is_updated(&self, write: &Pattern) -> bool {
        self.patterns.iter().any(|read| !read.is_write && read.is_same_cell(write))
    }

    fn follows_write(&self, read: &Pattern) -> bool {
        let is_own = |write: &Pattern| {
            write.is_write && write.array == read.array && !write.is_same_cell(read)
        };
        !read.is_write && self.patterns.iter().any(is_own)
    }

    pub fn registers(&self) -> f64 {
        let is_accumulator = |pattern: &&Pattern| pattern.is_write && self.stay(pattern) > 1.0;
        let is_shared = |pattern: &&Pattern| {
            !pattern.is_write
                && self.copies() > 1.0
                && self.in_lanes(pattern)
                && !self.in_copies(pattern)
        };
        let is_broadcast = |pattern: &&Pattern| !pattern.is_write && !self.in_lanes(pattern);
        let kept =
            self.patterns.iter().filter(|pattern| is_accumulator(pattern) || is_shared(pattern));
        kept.map(|pattern| self.pieces(pattern)).sum::<f64>()
            + (self.patterns.iter().filter(is_broadcast).count() as f64).min(2.0)
            + self.work.temporaries
    }

    fn tile_cycles(&self) -> f64 {
        let (mut loads, mut stores, mut shuffles, mut is_in_memory) = (0.0, 0.0, 0.0, false);
        for (position, pattern) in self.patterns.iter().enumerate() {
            let is_kept = pattern.is_written_by(self.patterns);
            let (slots, shuffling) = self.memory_slots(position);
            let stay =
                if is_kept || self.pieces(pattern) <= 2.0 { self.stay(pattern) } else { 1.0 };
            *(if pattern.is_write { &mut stores } else { &mut loads }) += slots / stay;
            shuffles += shuffling / stay;
            is_in_memory |= pattern.is_write && self.stay(pattern) == 1.0;
        }
        let lane_slots =
            self.work.lane_slots * self.lanes() * if self.lanes() > 1.0 { 1.5 } else { 1.0 };
        let arithmetic = (self.work.slots * self.vectors() + lane_slots) * self.copies() + shuffles;
        let chain = self.work.latency
            + if is_in_memory && self.copies() * self.lanes() > 1.0 {
                FORWARDING_CYCLES
            } else {
                0.0
            };
        // The processor overlaps a short chain with those that follow it.
        let length = self
            .patterns
            .iter()
            .filter(|pattern| pattern.is_write)
            .map(|pattern| self.stay(pattern))
            .chain(self.loops.last().map(|inner| inner.trips))
            .fold(1.0, f64::max);
        let exposed = length * (arithmetic + loads + stores + 2.0) / WINDOW_OPERATIONS;
        let latency = if self.tile.is_recurrence { chain * exposed.min(1.0) } else { 0.0 };
        let bounds = [
            arithmetic / 2.0,
            loads / 2.0,
            stores,
            latency,
            (arithmetic + loads + stores + 2.0) / 5.0,
        ];
        // Nothing overlaps perfectly, which also breaks ties in favour of fewer loads.
        let steady = bounds.into_iter().fold(0.0, f64::max) + 0.1 * (loads + stores + latency);
        let mut runs = 1.0;
        let entries = self.loops.iter().rev().map(|inner| {
            runs *= inner.trips;
            if inner.trips > 1.0 { LOOP_ENTRY_CYCLES / runs } else { 0.0 }
        });
        steady + entries.sum::<f64>()
    }

    /// The contiguous runs of a pattern within a box of iterations: how many, and the bytes of each.
    fn footprint(&self, position: usize, extents: &[f64]) -> (f64, f64) {
        let pattern = &self.patterns[position];
        let moving = pattern
            .strides
            .iter()
            .zip(extents)
            .filter(|(stride, extent)| **stride > 0.0 && **extent > 1.0);
        if self.packed.contains(&position) {
            return (
                1.0,
                moving.map(|(_, extent)| extent).product::<f64>() * pattern.element_bytes,
            );
        }
        let (mut runs, mut length) = (1.0, 1.0);
        for (stride, alike) in
            &moving.sorted_by(|a, b| a.0.total_cmp(b.0)).chunk_by(|(stride, _)| **stride)
        {
            let steps: f64 = alike.map(|(_, extent)| extent - 1.0).sum();
            if stride <= f64::max(length, LINE_BYTES / pattern.element_bytes) {
                length += stride * steps;
            } else {
                runs *= steps + 1.0;
            }
        }
        (runs, (length * pattern.element_bytes).max(LINE_BYTES))
    }

    /// Cycles for what a cache of `bytes` has to fetch, at `rate` bytes a cycle and `delay` cycles
    /// for each run that the prefetcher does not see coming.
    fn miss_cycles(&self, bytes: u32, rate: f64, delay: f64) -> f64 {
        let is_first = |position: &usize| {
            let pattern = &self.patterns[*position];
            !self.patterns[..*position]
                .iter()
                .any(|other| other.array == pattern.array && other.strides == pattern.strides)
        };
        let distinct = (0..self.patterns.len()).filter(is_first).collect_vec();
        let Some(first) = self.patterns.first() else { return 0.0 };
        let mut extents = vec![1.0; first.strides.len()];
        for (dimension, count) in self.tile.vector.into_iter().chain(self.tile.jam) {
            extents[dimension] *= f64::from(count);
        }
        // A loop keeps what its iterations share if the data of one of them fits.
        let (mut outer, mut inside) = (self.loops, extents.clone());
        while let [rest @ .., inner] = outer {
            let held: f64 = distinct
                .iter()
                .map(|position| self.footprint(*position, &extents))
                .map(|(runs, bytes)| {
                    runs * bytes * if runs > PREFETCHED_STREAMS { COLLISIONS } else { 1.0 }
                })
                .sum();
            if held > f64::from(bytes) * USABLE_CACHE {
                break;
            }
            inside.clone_from(&extents);
            extents[inner.dimension] *= inner.trips;
            outer = rest;
        }
        let cycles = |position: &usize| {
            let (runs, length) = self.footprint(*position, &extents);
            let (streams, piece) = self.footprint(*position, &inside);
            let is_written = self
                .patterns
                .iter()
                .any(|other| other.is_write && other.array == self.patterns[*position].array);
            let restarts = if streams > PREFETCHED_STREAMS { runs * length / piece } else { runs };
            runs * length / rate * if is_written { 1.5 } else { 1.0 } + restarts * delay
        };
        distinct.iter().map(cycles).sum::<f64>()
            * outer.iter().map(|outer| outer.trips).product::<f64>()
    }

    pub fn cycles(&self) -> f64 {
        let tiles: f64 = self.loops.iter().map(|inner| inner.trips).product();
        let parts = [
            tiles * self.tile_cycles(),
            self.miss_cycles(self.target.l1_bytes, 40.0, 1.0),
            self.miss_cycles(self.target.l2_bytes, 12.0, 8.0) * (1.0 - self.cached),
        ];
        0.75 * parts.into_iter().fold(0.0, f64::max) + 0.25 * parts.into_iter().sum::<f64>()
    }
}

impl Nest<'_> {
    /// Cycles as LLVM would compile the loops: it vectorizes the innermost one if that is parallel
    /// and nothing strides.
    pub fn unmarked_cycles(&self) -> f64 {
        let (mut loops, mut tile) = (self.loops.to_vec(), self.tile);
        let lanes = native_lanes(self.patterns, self.target);
        if let Some(inner) = loops.last_mut()
            && !tile.is_recurrence
            && !self.work.has_loop
            && self.work.lane_slots < 1.0 + self.work.slots
            && inner.trips >= f64::from(lanes)
            && self
                .patterns
                .iter()
                .all(|pattern| pattern.strides[inner.dimension] <= SHUFFLED_STRIDE)
        {
            let lanes = if inner.trips >= f64::from(16 * lanes) { 4 * lanes } else { lanes };
            inner.trips /= f64::from(lanes);
            tile.vector = Some((inner.dimension, lanes));
        }
        // It loads each neighbour anew.
        let patterns =
            self.patterns.iter().map(|pattern| Pattern { beside: None, ..pattern.clone() });
        Nest { loops: &loops, tile, patterns: &patterns.collect_vec(), ..*self }.cycles()
    }
}
