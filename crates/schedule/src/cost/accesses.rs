//! What the loads and stores of one tile cost, as code generation makes them.

use jscop_model::Machine;

use crate::cost::nest::Nest;
use crate::profile::pattern::Walk;

pub(crate) const SHUFFLED_STRIDE: f64 = Machine::MAX_SHUFFLED_STRIDE as f64;
/// Stores that take turns between rows cannot share their cache lines, and cost so much more.
const INTERLEAVED_STORES: f64 = 4.0;
/// So do stores down a column.
const SCATTERED_STORES: f64 = 2.0;
const SHUFFLE_SLOTS: f64 = 0.6;
/// So many times as much, if the rows in the lanes push each other out of the first-level cache.
const COLLIDING_ROWS: f64 = 4.0;

impl Nest<'_> {
    /// The load or store slots for all of a walk's pieces, and the slots for shuffling them.
    pub(super) fn memory_slots(&self, position: usize, is_edge: bool) -> (f64, f64) {
        let (walk, pieces) = (&self.walks[position], self.pieces(&self.walks[position]));
        // Only a full tile shares its loads, and only those that it is sure to make.
        let is_masked = is_edge || self.is_uncertain(walk);
        let is_beside = self.tile.jam.is_some_and(|(depth, _)| walk.beside == Some(depth));
        let fresh = if is_beside && !is_masked { pieces / self.copies() } else { pieces };
        let Some((vector, _)) = self.tile.vector.filter(|_| self.in_lanes(walk)) else {
            return (self.scalar_slots(walk, is_edge) * fresh, 0.0);
        };
        let (lanes, bytes) = (self.lanes() / self.vectors(), walk.element_bytes as u32);
        let masked = self.machine.masked_slots(bytes, lanes, walk.is_write);
        let has_masks = self.machine.has_masks(bytes);
        if self.packed.contains(&position) {
            // Where there are no masks, a copy has room around it for whole vectors.
            let edge = if self.machine.has_masks(4) { masked - 0.8 } else { 2.0 };
            return (if is_edge { edge } else { 1.0 } * fresh, 0.0);
        }
        let stride = walk.strides[vector];
        let (slots, shuffles) = match stride {
            _ if walk.cell.is_none() || walk.changes_row_with(vector) && is_masked => {
                (self.machine.scattered_slots(walk.is_write) * lanes, 0.0)
            }
            1.0 if is_masked => {
                // The vectors of a short row reach into the next one.
                let stalls = is_edge && walk.is_write && self.is_read(walk);
                let stall = if stalls { self.machine.stall_cycles() } else { 0.0 };
                (masked.max(self.turns(walk) * self.machine.access_slots()) + stall, 0.0)
            }
            1.0 => self.contiguous(walk),
            ..=SHUFFLED_STRIDE if has_masks => (stride * masked.max(3.0), 0.0),
            _ if is_masked && !has_masks => (masked, 0.0),
            _ if is_masked => (self.machine.scattered_slots(walk.is_write) * lanes, 0.0),
            _ => self.across_rows(walk, vector, lanes),
        };
        let period = f64::from(self.machine.set_period() / 2);
        let collides = (stride * walk.element_bytes) % period == 0.0
            && self.lanes() >= Machine::L1_WAYS.into();
        (
            slots * fresh * if collides && stride > 0.0 { COLLIDING_ROWS } else { 1.0 },
            shuffles * fresh,
        )
    }

    fn scalar_slots(&self, walk: &Walk, is_edge: bool) -> f64 {
        let line = f64::from(Machine::LINE_BYTES);
        let leaves_line = self
            .loops
            .last()
            .is_some_and(|inner| walk.strides[inner.dimension] * walk.element_bytes >= line);
        match () {
            () if walk.is_write && leaves_line => SCATTERED_STORES,
            // Its address is chosen first, by whether any lane needs it.
            () if !walk.must && self.work.has_branch && self.lanes() > 1.0 => 3.0 * self.vectors(),
            () if is_edge && self.in_copies(walk) => 1.5,
            () => 1.0,
        }
    }

    fn turns(&self, walk: &Walk) -> f64 {
        let takes_turns = walk.is_write && self.in_copies(walk) && self.stay(walk) == 1.0;
        if takes_turns { INTERLEAVED_STORES } else { 1.0 }
    }

    /// How many iterations run together in a loop that moves the walk along its row.
    fn along_row(&self, walk: &Walk, together: Option<(usize, u32)>) -> Option<u32> {
        together.filter(|(depth, _)| walk.strides[*depth] == 1.0).map(|(_, count)| count)
    }

    /// For one vector of neighbouring cells.
    fn contiguous(&self, walk: &Walk) -> (f64, f64) {
        let slots = self.machine.access_slots();
        let shifts = self.machine.shifts_vectors(walk.element_bytes as u32) && !walk.is_write;
        let is_beside = self.tile.vector.is_some_and(|(depth, _)| walk.beside == Some(depth));
        match self.along_row(walk, self.tile.unroll) {
            Some(count) if shifts => {
                (slots * (1.0 + 1.0 / self.vectors()) / f64::from(count), SHUFFLE_SLOTS)
            }
            _ if shifts && is_beside => (slots / self.vectors() / 2.0, SHUFFLE_SLOTS),
            _ => (self.turns(walk) * slots, 0.0),
        }
    }

    /// For one vector whose cells are far apart, in a full tile.
    fn across_rows(&self, walk: &Walk, vector: usize, lanes: f64) -> (f64, f64) {
        let columns = self.machine.transposed_columns(walk.element_bytes as u32);
        let together = [self.tile.unroll, self.tile.jam].map(|own| self.along_row(walk, own));
        let is_transposed =
            together.into_iter().flatten().any(|count| count.is_multiple_of(columns));
        let pieces_of_rows = lanes / f64::from(columns);
        if !is_transposed && walk.changes_row_with(vector) {
            return (self.machine.scattered_slots(walk.is_write) * lanes, 0.0);
        } else if !is_transposed {
            return (1.5 * lanes, lanes * SHUFFLE_SLOTS * if walk.is_write { 2.0 } else { 1.0 });
        } else if self.follows_write(walk) {
            // What the last iteration wrote is still in its register.
            return (pieces_of_rows, 0.0);
        }
        let each = match (walk.is_write, self.is_read(walk)) {
            (true, true) => 1.0,
            (true, false) => self.turns(walk),
            (false, _) => 2.0,
        };
        (pieces_of_rows * each, (f64::from(columns.ilog2()) + 1.0) * SHUFFLE_SLOTS)
    }

    /// Its array's cells move under masks.
    fn is_uncertain(&self, walk: &Walk) -> bool {
        let mut own = self.walks.iter().filter(|other| other.array == walk.array);
        let is_in_row = self.tile.vector.is_some_and(|(depth, _)| walk.strides[depth] <= 1.0);
        !walk.must || !is_in_row && own.any(|other| !other.must && self.stay(other) == 1.0)
    }

    /// Whether its cell is read, so that a store finds the line at hand.
    fn is_read(&self, walk: &Walk) -> bool {
        self.walks.iter().any(|read| !read.is_write && read.is_same_cell(walk))
    }

    pub(super) fn is_updated(&self, walk: &Walk) -> bool {
        self.walks.iter().any(|write| write.is_write && write.is_same_cell(walk))
    }

    fn follows_write(&self, read: &Walk) -> bool {
        let is_own =
            |write: &Walk| write.is_write && write.array == read.array && !write.is_same_cell(read);
        !read.is_write && self.walks.iter().any(is_own)
    }
}
