//! A nest as the cost model sees it, and the cycles of its innermost tile.

use jscop_model::Machine;

use crate::profile::pattern::Walk;
use crate::profile::work::Work;

/// For one of our loops with no copies.
pub(crate) const ENTRY_CYCLES: f64 = 6.0;
/// The share of the instances that are taken to take a branch, while a kernel is chosen.
pub(crate) const USUALLY_TAKEN: f64 = 0.5;
/// From a store to the load that waits for it.
const FORWARDING_CYCLES: f64 = 5.0;
/// What an edge tile adds to each vector of each copy, for its mask.
const MASK_SLOTS: f64 = 0.4;
/// What a branch on data adds to each vector: its test, a choice, and harmless operands.
const BRANCH_SLOTS: f64 = 1.5;
const MISPREDICTION_CYCLES: f64 = 16.0;
/// Processors learn the pattern of a loop that is no longer than this, and its exit costs nothing.
const PREDICTED_TRIPS: f64 = 32.0;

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
    /// The share of the tiles that are not full, and so run under masks.
    pub edges: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct Nest<'a> {
    /// No two have the same cell and kind.
    pub walks: &'a [Walk],
    /// Which of them read from a copy that is laid out as the tile reads it.
    pub packed: &'a [usize],
    pub work: Work,
    /// Outermost first, without the tile's lanes and copies.
    pub loops: &'a [Loop],
    pub tile: Tile,
    /// What it takes to start a loop: its bounds, its pointers and its masks.
    pub entry_cycles: f64,
    /// The share of the instances that take their branches on data.
    pub taken: f64,
    /// The share of the data that is in the second-level cache beforehand.
    pub cached: f64,
    pub machine: Machine,
}

/// The lanes of one machine vector.
pub(crate) fn native_lanes<'a>(walks: impl Iterator<Item = &'a Walk>, machine: Machine) -> u32 {
    machine.lanes(walks.map(|walk| walk.element_bytes).fold(1.0, f64::max) as u32).min(32)
}

impl Nest<'_> {
    pub(super) fn lanes(&self) -> f64 {
        self.tile.vector.map_or(1.0, |(_, lanes)| lanes.into())
    }

    pub(super) fn vectors(&self) -> f64 {
        (self.lanes() / f64::from(native_lanes(self.walks.iter(), self.machine))).ceil()
    }

    pub(super) fn copies(&self) -> f64 {
        self.tile.jam.map_or(1.0, |(_, copies)| copies.into())
    }

    pub(super) fn in_lanes(&self, walk: &Walk) -> bool {
        self.tile.vector.is_some_and(|(dimension, _)| walk.moves_with(dimension))
    }

    pub(super) fn in_copies(&self, walk: &Walk) -> bool {
        self.tile.jam.is_some_and(|(dimension, _)| walk.moves_with(dimension))
    }

    /// How many registers' worth of a walk one tile touches.
    pub(super) fn pieces(&self, walk: &Walk) -> f64 {
        (if self.in_lanes(walk) { self.vectors() } else { 1.0 })
            * if self.in_copies(walk) { self.copies() } else { 1.0 }
    }

    /// For how many tiles in a row the walk stays where it is.
    pub(super) fn stay(&self, walk: &Walk) -> f64 {
        // A register needs a cell that is sure to be there, and that no other store may reach.
        let is_unsure =
            |own: &Walk| !self.walks.iter().any(|any| any.must && any.is_same_cell(own));
        let is_in_the_way =
            |other: &Walk| other.is_write && other.array == walk.array && is_unsure(other);
        if self.work.has_branch && (is_unsure(walk) || self.walks.iter().any(is_in_the_way)) {
            return 1.0;
        }
        self.loops
            .iter()
            .rev()
            .take_while(|inner| !walk.moves_with(inner.dimension))
            .map(|inner| inner.trips)
            .product()
    }

    pub fn registers(&self) -> f64 {
        let is_accumulator = |walk: &&Walk| walk.is_write && self.stay(walk) > 1.0;
        let is_shared = |walk: &&Walk| {
            !walk.is_write && self.copies() > 1.0 && self.in_lanes(walk) && !self.in_copies(walk)
        };
        let is_broadcast = |walk: &&Walk| !walk.is_write && !self.in_lanes(walk);
        let kept = self.walks.iter().filter(|walk| is_accumulator(walk) || is_shared(walk));
        kept.map(|walk| self.pieces(walk)).sum::<f64>()
            + (self.walks.iter().filter(is_broadcast).count() as f64).min(2.0)
            + self.work.temporaries
    }

    /// The share of the tiles in which what is under a branch runs.
    fn entered(&self) -> f64 {
        // Code generation jumps over costly operations and over stores, if no lane needs them.
        let is_stored = |walk: &Walk| walk.is_write && !walk.must && self.stay(walk) == 1.0;
        let is_skipped =
            self.lanes() == 1.0 || self.work.guarded.lane > 0.0 || self.walks.iter().any(is_stored);
        if is_skipped { 1.0 - (1.0 - self.taken).powf(self.lanes()) } else { 1.0 }
    }

    /// The slots of one tile for loads, stores and arithmetic.
    fn slots(&self, is_edge: bool) -> [f64; 3] {
        let (mut loads, mut stores, mut shuffles, entered) = (0.0, 0.0, 0.0, self.entered());
        for (position, walk) in self.walks.iter().enumerate() {
            let (slots, shuffling) = self.memory_slots(position, is_edge);
            let is_kept = walk.is_write || self.is_updated(walk) || self.pieces(walk) <= 2.0;
            let is_guarded = self.work.has_branch && !walk.must && walk.cell.is_some();
            let share = if is_guarded { entered } else { 1.0 }
                / if is_kept { self.stay(walk) } else { 1.0 };
            *(if walk.is_write { &mut stores } else { &mut loads }) += slots * share;
            shuffles += shuffling * share;
        }
        let work = self.work.slots + self.work.guarded * (entered - 1.0);
        let (mut for_vector, mut for_lanes) = (work.vector, work.lane * self.lanes());
        if self.lanes() > 1.0 {
            for_vector += if self.work.has_branch { BRANCH_SLOTS } else { 0.0 };
            for_vector += if is_edge { MASK_SLOTS } else { 0.0 };
            for_vector *= self.machine.arithmetic_slots();
            for_lanes *= 1.5;
        }
        [loads, stores, (for_vector * self.vectors() + for_lanes) * self.copies() + shuffles]
    }

    fn tile_cycles(&self, is_edge: bool) -> f64 {
        let ([loads, stores, arithmetic], entered) = (self.slots(is_edge), self.entered());
        let stays = self.walks.iter().filter(|walk| walk.is_write).map(|walk| self.stay(walk));
        let is_forwarded =
            stays.clone().any(|stay| stay == 1.0) && self.copies() * self.lanes() > 1.0;
        let chain = self.work.latency + if is_forwarded { FORWARDING_CYCLES } else { 0.0 };
        let chain = if self.copies() * self.lanes() == 1.0 {
            chain * self.machine.latency_share()
        } else {
            chain
        };
        // A sum that a branch mostly skips waits for little.
        let chain = if self.work.has_branch { (chain * entered).max(1.0) } else { chain };
        // The processor overlaps a short chain with those that follow it.
        let length = stays.chain(self.loops.last().map(|inner| inner.trips)).fold(1.0, f64::max);
        let issued = arithmetic + loads + stores + 2.0;
        let exposed = (length * issued / self.machine.window()).min(1.0);
        let latency = if self.tile.is_recurrence { chain * exposed } else { 0.0 };
        let bounds = [arithmetic / 2.0, loads / 2.0, stores, latency, issued / 5.0];
        let surprises = if self.work.has_branch { entered.min(1.0 - entered) } else { 0.0 };
        // Nothing overlaps perfectly, which also breaks ties in favour of fewer loads.
        bounds.into_iter().fold(0.0, f64::max)
            + 0.1 * (loads + stores + latency)
            + surprises * self.copies() * MISPREDICTION_CYCLES
    }

    /// With all data in the first-level cache.
    pub fn core_cycles(&self) -> f64 {
        let (mut runs, mut entries) = (1.0, 0.0);
        for inner in self.loops {
            let exit = if inner.trips > PREDICTED_TRIPS { MISPREDICTION_CYCLES / 4.0 } else { 0.0 };
            entries +=
                runs * (self.entry_cycles * if inner.trips > 1.0 { 1.0 } else { 0.5 } + exit);
            runs *= inner.trips;
        }
        let kinds = [(false, 1.0 - self.tile.edges), (true, self.tile.edges)];
        let kinds = kinds.into_iter().filter(|(_, share)| *share > 0.0);
        runs * kinds.map(|(is_edge, share)| share * self.tile_cycles(is_edge)).sum::<f64>()
            + entries
    }

    pub fn cycles(&self) -> f64 {
        self.with_misses(self.core_cycles())
    }
}
