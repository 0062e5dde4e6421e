//! What a kernel of some shape costs, its packing and its masked tiles included.

use itertools::Itertools;

use crate::cost::nest::{ENTRY_CYCLES, Loop, Nest, Tile};
use crate::kernel::group::Group;
use crate::kernel::shape::Shape;
use crate::profile::pattern::Walk;

/// What each row loop inside the jammed one adds.
const BATCH_RISK: f64 = 0.1;
/// What the two ends of a band cost for each lane, in iterations.
const CHANGING_MASKS: f64 = 8.0;
/// What each jammed copy adds to the start of a loop.
const CYCLES_PER_COPY: f64 = 1.0;
/// Between the lanes' copies of a private array.
const PRIVATE_STRIDE: f64 = 250.0;
const MOST_ROWS: f64 = 16.0;
/// What generating more code must gain.
const COST_PER_REGISTER: f64 = 0.001;
const STREAMING_COST_PER_REGISTER: f64 = 0.012;

/// Without them and the copies that they call for, the cycles are a lower bound that is quicker to find.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Caches {
    Counted,
    Ignored,
}

impl Group {
    /// The loops from the outside in, and how many of them are around each of the two packings.
    fn loops(&self, shape: &Shape) -> (Vec<Loop>, [usize; 2]) {
        let mut loops = self.outer.clone();
        let whole = |depth: &usize| Loop { dimension: *depth, trips: self.extents[*depth].trips };
        let tiles = |depth: usize| {
            (self.extents[depth].trips / shape.tile_of(depth).map_or(f64::MAX, f64::from)).max(1.0)
        };
        let tile = |depth: usize| Loop { dimension: depth, trips: tiles(depth) };
        // The last group of lanes or copies is partly empty: by a known share, or else by half.
        let groups = |(depth, size): (usize, u32)| {
            let (extent, size) = (self.extents[depth], f64::from(size));
            let is_exact = extent.is_exact || extent.trips <= size;
            let count = if is_exact {
                (extent.trips / size).ceil()
            } else {
                (extent.trips + (size - 1.0) / 2.0) / size
            };
            Loop { dimension: depth, trips: count / tiles(depth) }
        };
        loops.extend(shape.leading.iter().map(whole));
        loops.extend(
            shape
                .vector
                .map(|(depth, _)| depth)
                .into_iter()
                .chain(shape.inner.first().copied())
                .map(tile),
        );
        let around_operands = loops.len();
        loops.extend(shape.rows.iter().map(whole).chain(shape.jam.map(|(depth, _)| tile(depth))));
        let around_rows = loops.len();
        loops.extend(shape.jam.into_iter().chain(shape.vector).map(groups));
        loops.extend(shape.inner.iter().map(|depth| groups((*depth, 1))));
        (loops, [around_operands, around_rows])
    }

    /// With the layouts that the shape gives its private arrays.
    fn walks(&self, shape: &Shape) -> Vec<Walk> {
        let mut walks = self.patterns.iter().map(|pattern| pattern.walk.clone()).collect_vec();
        let Some((vector, lanes)) = shape.vector.or(shape.jam.map(|(depth, _)| (depth, 1))) else {
            return walks;
        };
        for walk in walks.iter_mut().filter(|walk| self.in_tile.contains(&walk.array)) {
            let stride = if self.in_memory.contains(&walk.array) { PRIVATE_STRIDE } else { 1.0 };
            if stride == 1.0 {
                walk.strides.fill(0.0);
            }
            walk.strides[vector] = stride;
            shape
                .jam
                .iter()
                .for_each(|(depth, _)| walk.strides[*depth] = stride * f64::from(lanes));
        }
        walks
    }

    pub fn cycles(&self, shape: &Shape) -> f64 {
        self.cycles_with(shape, Caches::Counted)
    }

    pub(super) fn cycles_with(&self, shape: &Shape, caches: Caches) -> f64 {
        let ((loops, around), walks) = (self.loops(shape), self.walks(shape));
        let Self { work, taken, cached, machine, .. } = *self;
        let copies = shape.jam.map_or(1, |(_, copies)| copies);
        let nest = |tile| Nest {
            walks: &walks,
            packed: &shape.packed,
            work,
            loops: &loops,
            tile,
            entry_cycles: ENTRY_CYCLES + CYCLES_PER_COPY * f64::from(copies),
            taken,
            cached,
            machine,
        };
        let Some((vector, lanes)) = shape.vector.or(shape.jam.map(|(depth, _)| (depth, 1))) else {
            return nest(Tile { is_recurrence: !self.ends_parallel, ..Tile::default() })
                .unmarked_cycles();
        };
        let nest = nest(Tile {
            vector: shape.vector.filter(|_| lanes > 1),
            jam: shape.jam,
            unroll: shape.inner.last().copied().zip(shape.unroll),
            is_recurrence: !shape.inner.is_empty(),
            edges: self.edges(shape),
        });
        let vectors = lanes.div_ceil(self.native_lanes());
        let spills = nest.registers() > machine.vector_registers.into() && vectors * copies > 1;
        if spills || lanes == 1 && work.has_uncertain_write {
            return f64::INFINITY;
        }
        if caches == Caches::Ignored {
            return nest.core_cycles();
        }
        let packing = shape.packed.iter().map(|position| {
            let walk = &walks[*position];
            let (along, group) = if walk.moves_with(vector) {
                (0, (vector, lanes))
            } else {
                (1, shape.jam.unwrap_or((vector, lanes)))
            };
            self.packing_cycles(walk, &loops, around[along], group)
        });
        let size = f64::from(vectors * copies * shape.unroll.unwrap_or(1));
        let shares_loads = walks.iter().any(|walk| walk.beside.is_some()) || copies > 1;
        // A tile that takes the whole of its loop needs no code for the rest.
        let is_whole = copies == 1 && self.extents[vector].trips == f64::from(lanes);
        let for_each = match (shape.inner.is_empty() && !is_whole, shares_loads) {
            (false, _) => COST_PER_REGISTER,
            (true, true) => STREAMING_COST_PER_REGISTER,
            (true, false) => 3.0 * STREAMING_COST_PER_REGISTER,
        };
        (nest.cycles() * self.sliding(shape) + packing.sum::<f64>())
            * self.batch_risk(shape)
            * Self::row_streams(&nest)
            * (1.0 + size * for_each)
    }

    /// Each lane that walks along a row of its own is a stream to prefetch, and a line to keep.
    fn row_streams(nest: &Nest) -> f64 {
        (nest.rows_in_lanes().next().unwrap_or(0.0) / MOST_ROWS).max(1.0)
    }

    /// Of several row loops, the outer ones are the likeliest to be a short batch.
    fn batch_risk(&self, shape: &Shape) -> f64 {
        let jam =
            shape.jam.map(|(depth, _)| depth).filter(|depth| self.extents[*depth].bound.is_none());
        1.0 + BATCH_RISK
            * shape.rows.iter().filter(|row| jam.is_some_and(|jam| jam < **row)).count() as f64
    }

    /// The share of the tiles that are not full.
    fn edges(&self, shape: &Shape) -> f64 {
        let full_share = |(depth, size): (usize, u32)| {
            let (trips, size) = (self.extents[depth].trips, f64::from(size));
            if self.extents[depth].is_exact {
                (trips / size).floor() / (trips / size).ceil()
            } else {
                1.0 - ((size - 1.0) / trips).min(1.0)
            }
        };
        let unrolled = shape.inner.last().copied().zip(shape.unroll);
        1.0 - shape
            .vector
            .into_iter()
            .chain(shape.jam)
            .chain(unrolled)
            .map(full_share)
            .product::<f64>()
    }

    /// Where the lanes' inner loops are staggered, both ends of each run under ever new masks.
    fn sliding(&self, shape: &Shape) -> f64 {
        let Some((vector, lanes)) = shape.vector else { return 1.0 };
        let width = |inner: &usize| {
            let band = self.extents[vector.max(*inner)];
            (band.slides_with == Some(vector.min(*inner))).then_some(band.trips)
        };
        let ends = |width: f64| 1.0 + CHANGING_MASKS * f64::from(lanes - 1) / width;
        shape.inner.iter().find_map(width).map_or(1.0, ends)
    }

    fn packing_cycles(
        &self,
        pattern: &Walk,
        loops: &[Loop],
        around: usize,
        (along, group): (usize, u32),
    ) -> f64 {
        let copied = loops
            .iter()
            .enumerate()
            .filter(|(position, inner)| *position < around || pattern.moves_with(inner.dimension));
        let elements = copied.map(|(_, inner)| inner.trips).product::<f64>() * f64::from(group);
        elements
            * (pattern.element_bytes / 8.0 + if pattern.strides[along] == 1.0 { 0.1 } else { 0.8 })
    }
}
