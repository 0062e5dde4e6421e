//! Loops without marks, as LLVM compiles them.
//!
//! Where it is not known what LLVM will do, it is taken to do well: a gain that is lost costs less
//! than one that was never there.

use itertools::Itertools;

use crate::cost::nest::{Loop, Nest, Tile, native_lanes};
use crate::profile::pattern::Walk;

const ENTRY_CYCLES: f64 = 3.0;
/// Its vector loop ends with vectors of so many lanes, and leaves the rest to scalar code.
const LEAST_LANES: f64 = 4.0;

impl Nest<'_> {
    pub fn unmarked_cycles(&self) -> f64 {
        let as_llvm_sees = |walk: &Walk| {
            let mut own = walk.clone();
            // It loads each neighbour anew.
            own.beside = None;
            // A subscript from data may well be fixed in the inner loop.
            if let (None, Some(inner)) = (own.cell, self.loops.last()) {
                (own.cell, own.must, own.strides[inner.dimension]) = (Some(0), true, 1.0);
            }
            own
        };
        let walks = self.walks.iter().map(as_llvm_sees).collect_vec();
        let scalar = Nest { walks: &walks, entry_cycles: ENTRY_CYCLES, ..*self };
        let cycles = scalar.core_cycles();
        scalar.with_misses(scalar.vectorized(cycles).map_or(cycles, |vector| vector.min(cycles)))
    }

    /// The core's cycles with the innermost loop in lanes, if that is possible.
    fn vectorized(&self, scalar: f64) -> Option<f64> {
        let ([outer @ .., inner], false) =
            (self.loops, self.tile.is_recurrence || self.work.has_loop)
        else {
            return None;
        };
        let native = native_lanes(self.walks.iter(), self.machine);
        // A copy or a fill has no scalar rest.
        let unit = if self.work.only_moves { 1.0 } else { LEAST_LANES };
        let in_lanes = (inner.trips / unit).floor() * unit;
        let lanes = if in_lanes >= f64::from(16 * native) { 4 * native } else { native };
        let trips = (in_lanes / f64::from(lanes)).max(1.0);
        let loops = [outer, &[Loop { trips, ..*inner }]].concat();
        let tile = Tile { vector: Some((inner.dimension, lanes)), ..self.tile };
        let rest = scalar * (1.0 - in_lanes / inner.trips);
        Some(Nest { loops: &loops, tile, ..*self }.core_cycles() + rest)
    }
}
