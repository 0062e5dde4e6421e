//! What the caches have to fetch.

use itertools::Itertools;
use jscop_model::Machine;

use crate::cost::accesses::SHUFFLED_STRIDE;
use crate::cost::nest::Nest;
use crate::profile::pattern::Walk;

const LINE_BYTES: f64 = Machine::LINE_BYTES as f64;
/// The share of a cache that data can count on.
pub(crate) const USABLE_CACHE: f64 = 0.65;
/// Rows a power of two apart share few of the sets, so scattered data needs more room.
const COLLISIONS: f64 = 2.0;
/// More streams than this, and the prefetcher loses track.
const PREFETCHED_STREAMS: f64 = 16.0;

impl Nest<'_> {
    /// The contiguous runs of a walk within a box of iterations: how many, and the bytes of each.
    fn footprint(&self, position: usize, extents: &[f64]) -> (f64, f64) {
        let walk = &self.walks[position];
        let moving = walk
            .strides
            .iter()
            .zip(extents)
            .filter(|(stride, extent)| **stride > 0.0 && **extent > 1.0);
        if self.packed.contains(&position) {
            return (1.0, moving.map(|(_, extent)| extent).product::<f64>() * walk.element_bytes);
        }
        let (mut runs, mut length, mut done) = (1.0, 1.0, 0.0);
        // From the least stride up. This is the search's innermost loop, so it sorts no list.
        let next = |done: f64| {
            moving.clone().map(|(own, _)| *own).filter(|own| *own > done).reduce(f64::min)
        };
        while let Some(stride) = next(done) {
            let alike = moving.clone().filter(|(own, _)| **own == stride);
            let steps: f64 = alike.map(|(_, extent)| extent - 1.0).sum();
            done = stride;
            if stride <= f64::max(length, LINE_BYTES / walk.element_bytes) {
                length += stride * steps;
            } else {
                runs *= steps + 1.0;
            }
        }
        (runs, (length * walk.element_bytes).max(LINE_BYTES))
    }

    /// Cycles for what a cache of `bytes` has to fetch, at `rate` bytes a cycle and `delay` cycles
    /// for each run that the prefetcher does not see coming.
    fn miss_cycles(&self, bytes: u32, rate: f64, delay: f64) -> f64 {
        let is_first = |position: &usize| {
            let walk = &self.walks[*position];
            !self.walks[..*position]
                .iter()
                .any(|other| other.array == walk.array && other.strides == walk.strides)
        };
        let distinct = (0..self.walks.len()).filter(is_first).collect_vec();
        let Some(first) = self.walks.first() else { return 0.0 };
        let mut extents = vec![1.0; first.strides.len()];
        for (dimension, count) in self.tile.vector.into_iter().chain(self.tile.jam) {
            extents[dimension] *= f64::from(count);
        }
        let fits = |extents: &[f64]| {
            let each = distinct.iter().map(|position| self.footprint(*position, extents));
            let room = |(runs, bytes)| {
                runs * bytes * if runs > PREFETCHED_STREAMS { COLLISIONS } else { 1.0 }
            };
            each.map(room).sum::<f64>() <= f64::from(bytes) * USABLE_CACHE
        };
        // A loop keeps what its iterations share if the data of one of them fits.
        let (mut outer, mut inside) = (self.loops, extents.clone());
        while let [rest @ .., inner] = outer {
            if !fits(&extents) {
                break;
            }
            inside.clone_from(&extents);
            extents[inner.dimension] *= inner.trips;
            outer = rest;
        }
        // Small data is taken to be there from the last run, or from the code before.
        if outer.is_empty() && fits(&extents) {
            return 0.0;
        }
        let cycles = |position: &usize| {
            let (runs, length) = self.footprint(*position, &extents);
            let (streams, piece) = self.footprint(*position, &inside);
            let is_written = self
                .walks
                .iter()
                .any(|other| other.is_write && other.array == self.walks[*position].array);
            let restarts = if streams > PREFETCHED_STREAMS { runs * length / piece } else { runs };
            runs * length / rate * if is_written { 1.5 } else { 1.0 } + restarts * delay
        };
        distinct.iter().map(cycles).sum::<f64>()
            * outer.iter().map(|outer| outer.trips).product::<f64>()
    }

    /// For each array whose lanes are in different rows, how many rows that is.
    pub fn rows_in_lanes(&self) -> impl Iterator<Item = f64> {
        let own =
            self.walks.iter().enumerate().filter(|(position, _)| !self.packed.contains(position));
        let crosses = |walk: &&Walk| {
            self.tile.vector.is_some_and(|(depth, _)| walk.strides[depth] > SHUFFLED_STRIDE)
        };
        own.map(|(_, walk)| walk)
            .filter(crosses)
            .map(|walk| walk.array)
            .sorted()
            .dedup()
            .map(|_| self.lanes())
    }

    /// Of the largest walk.
    fn all_bytes(&self) -> f64 {
        let of_walk = |walk: &Walk| {
            let together = self
                .tile
                .vector
                .into_iter()
                .chain(self.tile.jam)
                .map(|(dimension, count)| (dimension, count.into()));
            let all = self.loops.iter().map(|own| (own.dimension, own.trips)).chain(together);
            let moving = all.filter(|(dimension, _)| walk.moves_with(*dimension));
            moving.map(|(_, trips)| trips).product::<f64>() * walk.element_bytes
        };
        self.walks.iter().map(of_walk).fold(0.0, f64::max)
    }

    /// The whole, if the core takes so many cycles.
    pub(super) fn with_misses(&self, core: f64) -> f64 {
        let parts = [
            core,
            self.miss_cycles(self.machine.l1_bytes, 40.0, 1.0),
            self.miss_cycles(
                self.machine.l2_bytes,
                self.machine.fetched_bytes(self.all_bytes()),
                8.0,
            ) * (1.0 - self.cached)
                * (self.rows_in_lanes().sum::<f64>() / self.machine.followed_rows())
                    .clamp(1.0, 2.0),
        ];
        0.75 * parts.into_iter().fold(0.0, f64::max) + 0.25 * parts.into_iter().sum::<f64>()
    }
}
