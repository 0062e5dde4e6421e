//! What a kernel of some shape costs, its packing and its masked tiles included.

use crate::cost::nest::{Loop, Nest, SHUFFLED_STRIDE, Tile, native_lanes};
use crate::kernel::choice::{Group, Shape};
use crate::profile::pattern::Pattern;

/// What each row loop inside the jammed one adds.
const BATCH_RISK: f64 = 0.1;
/// What the two ends of a band cost for each lane, in iterations.
const CHANGING_MASKS: f64 = 8.0;
const MOST_ROWS: f64 = 16.0;
/// What generating more code must gain.
const COST_PER_REGISTER: f64 = 0.001;
const STREAMING_COST_PER_REGISTER: f64 = 0.012;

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

    fn nest<'a>(
        &self,
        patterns: &'a [Pattern],
        shape: &'a Shape,
        loops: &'a [Loop],
        tile: Tile,
    ) -> Nest<'a> {
        let Self { work, cached, target, .. } = *self;
        Nest { patterns, packed: &shape.packed, work, loops, tile, cached, target }
    }

    /// What it costs that lanes and copies run both sides of each branch.
    fn branching(&self, lanes: u32) -> f64 {
        match self.target.vector_bits {
            _ if !self.work.has_branch => 1.0,
            // Masked instructions are slow before AVX-512, and missing before AVX.
            ..=128 if lanes > 1 => 8.0,
            ..=256 if lanes > 1 => 3.0,
            _ => 2.0,
        }
    }

    pub fn cycles(&self, shape: &Shape) -> f64 {
        let (loops, around) = self.loops(shape);
        let mut patterns = self.patterns.clone();
        let Some((vector, lanes)) = shape.vector.or(shape.jam.map(|(depth, _)| (depth, 1))) else {
            let tile = Tile { is_recurrence: !self.ends_parallel, ..Tile::default() };
            return self.nest(&patterns, shape, &loops, tile).unmarked_cycles();
        };
        if lanes == 1 && self.work.has_uncertain_write {
            return f64::INFINITY;
        }
        for pattern in &mut patterns {
            if self.in_tile.contains(&pattern.array) {
                pattern.strides.fill(0.0);
                pattern.strides[vector] = 1.0;
                shape.jam.into_iter().for_each(|(depth, _)| pattern.strides[depth] = lanes.into());
            }
        }
        let tile = Tile {
            vector: shape.vector.filter(|_| lanes > 1),
            jam: shape.jam,
            unroll: shape.inner.last().copied().zip(shape.unroll),
            is_recurrence: !shape.inner.is_empty(),
        };
        let nest = self.nest(&patterns, shape, &loops, tile);
        let registers = nest.registers();
        let is_minimal = shape.jam.is_none() && lanes <= native_lanes(&patterns, self.target);
        if registers > self.target.vector_registers.into() && !is_minimal {
            return f64::INFINITY;
        }
        let packing = shape.packed.iter().map(|position| {
            let pattern = &patterns[*position];
            let (along, group) = if pattern.moves_with(vector) {
                (0, (vector, lanes))
            } else {
                (1, shape.jam.unwrap_or((vector, lanes)))
            };
            self.packing_cycles(pattern, &loops, around[along], group)
        });
        let size = f64::from(
            lanes.div_ceil(native_lanes(&patterns, self.target))
                * shape.jam.map_or(1, |(_, copies)| copies)
                * shape.unroll.unwrap_or(1),
        );
        (nest.cycles() * self.masking(shape) * self.sliding(shape) * self.branching(lanes)
            + packing.sum::<f64>())
            * self.batch_risk(shape)
            * self.row_streams(shape)
            * (1.0
                + size
                    * if shape.inner.is_empty() {
                        STREAMING_COST_PER_REGISTER
                    } else {
                        COST_PER_REGISTER
                    })
    }

    /// Whether some access has its lanes in different rows.
    pub fn crosses_rows(&self, shape: &Shape) -> bool {
        self.patterns.iter().enumerate().any(|(position, pattern)| {
            !shape.packed.contains(&position)
                && shape.vector.is_some_and(|(vector, _)| pattern.strides[vector] > SHUFFLED_STRIDE)
        })
    }

    /// Each lane that walks along a row of its own is a stream to prefetch, and a line to keep.
    fn row_streams(&self, shape: &Shape) -> f64 {
        let lanes = shape.vector.filter(|_| self.crosses_rows(shape)).map_or(0, |(_, lanes)| lanes);
        (f64::from(lanes) / MOST_ROWS).max(1.0)
    }

    /// Of several row loops, the outer ones are the likeliest to be a short batch.
    fn batch_risk(&self, shape: &Shape) -> f64 {
        let jam =
            shape.jam.map(|(depth, _)| depth).filter(|depth| self.extents[*depth].bound.is_none());
        1.0 + BATCH_RISK
            * shape.rows.iter().filter(|row| jam.is_some_and(|jam| jam < **row)).count() as f64
    }

    /// How much the tiles that are not full slow the kernel down. SSE2 has no masked instructions.
    fn masking(&self, shape: &Shape) -> f64 {
        let full_share = |(depth, size): (usize, u32)| {
            let (trips, size) = (self.extents[depth].trips, f64::from(size));
            if self.extents[depth].is_exact {
                (trips / size).floor() / (trips / size).ceil()
            } else {
                1.0 - ((size - 1.0) / trips).min(1.0)
            }
        };
        let extra = match self.target.vector_bits {
            512.. => 0.2,
            256.. => 0.6,
            _ => 1.5,
        };
        1.0 + extra
            * (1.0 - shape.vector.into_iter().chain(shape.jam).map(full_share).product::<f64>())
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
        pattern: &Pattern,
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
