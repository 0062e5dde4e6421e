//! Weighs the ways in which each loop could give work to threads.

mod wavefront;

use itertools::Itertools;
use jscop_isl::{PwAff, Result};
use jscop_model::{Execution, Leaf, Machine, Mark, Proposal, Scop, Tree};

use super::conflicts::Conflicts;
use super::sizes::{Size, Sizes};
use super::totals::Total;
use super::{Place, group_size, strips};
pub(crate) use wavefront::{Along, Wave};

/// The team that the choice is made for, and the cycles that it takes to start on a loop.
const THREADS: f64 = 4.0;
const FORK_CYCLES: f64 = Machine::FORK_CYCLES[0] as f64 + THREADS * Machine::FORK_CYCLES[1] as f64;
const LEAST_GAIN: f64 = 1.3;
/// A new order of the loops uses the caches worse than the one that was chosen for them.
const REORDERING_COST: f64 = 1.2;
/// A parallel loop with fewer iterations may well have too few at run time, so one inside it is
/// marked too if it has this share of the work.
const PLENTY_OF_TRIPS: f64 = 128.0;
const LEAST_NESTED_SHARE: f64 = 0.25;
/// With fewer still, that is so likely that the loops inside are marked whatever their share.
const FEW_TRIPS: f64 = 16.0;
const MAX_NESTED_MARKS: usize = 3;
/// Iterations of an innermost loop that one thread takes together, to fill vectors and cache lines.
const STRIP: u32 = 512;
const CYCLES_PER_CELL: f64 = Machine::CYCLES_PER_PARTIAL_RESULT as f64;

/// A loop's depth, and how many of its iterations go together.
#[derive(Clone, Copy)]
pub(crate) struct Strips {
    pub depth: usize,
    pub size: u32,
}

impl Strips {
    pub fn counter(self, leaf: &Leaf) -> PwAff {
        strips(&leaf.times[self.depth], self.size)
    }
}

/// A parallel loop that is to stand in the place of a loop.
pub(crate) struct Pick {
    pub place: Place,
    /// Of that loop, or of one further in.
    pub across: Strips,
    pub wave: Option<Wave>,
    /// The arrays that each iteration needs a copy of.
    pub private: Vec<usize>,
    /// If there are any, the iterations are not independent but accumulate in these.
    pub totals: Vec<Total>,
    /// On one thread.
    pub cycles: f64,
}

impl Pick {
    fn has_storage(&self) -> bool {
        !(self.private.is_empty() && self.totals.is_empty())
    }
}

/// For a part of the tree.
struct Plan {
    cycles: f64,
    /// Inner loops first.
    picks: Vec<Pick>,
}

pub(super) struct Chooser<'a> {
    scop: &'a Scop,
    proposal: &'a Proposal,
    execution: Execution<'a>,
    sizes: &'a Sizes,
    force: bool,
}

/// A loop that is being weighed.
struct Subject<'a> {
    place: &'a Place,
    node: &'a Tree,
    size: Size,
    conflicts: Conflicts<'a>,
}

impl<'a> Chooser<'a> {
    pub fn new(scop: &'a Scop, proposal: &'a Proposal, sizes: &'a Sizes, force: bool) -> Self {
        let execution = Execution::new(&proposal.statements, &proposal.order);
        Self { scop, proposal, execution, sizes, force }
    }

    pub fn picks(&self) -> Result<Vec<Pick>> {
        let (root, place) = (&self.proposal.order, Place::default());
        let plan = self.plan(&place, root, MAX_NESTED_MARKS)?;
        let pays = self.gains(plan.cycles, self.sizes.of(&place, root));
        Ok(if pays { plan.picks } else { Vec::new() })
    }

    fn gains(&self, cycles: f64, size: Size) -> bool {
        cycles * if self.force { 1.0 } else { LEAST_GAIN } < size.cycles
    }

    /// The time of a parallel loop that is entered so often, with so many iterations each time.
    fn shared_cycles(&self, Size { cycles, entries, trips }: Size) -> f64 {
        let share = (THREADS.recip() + 0.5 / trips).max(trips.recip());
        cycles * share + if self.force { 0.0 } else { entries * FORK_CYCLES }
    }

    fn plan(&self, place: &Place, node: &Tree, marks_left: usize) -> Result<Plan> {
        let size = self.sizes.of(place, node);
        let at_best = self.shared_cycles(Size { trips: f64::INFINITY, ..size });
        if marks_left == 0 || !self.gains(at_best, size) || matches!(node, Tree::Leaf(_)) {
            return Ok(Plan { cycles: size.cycles, picks: Vec::new() });
        }
        if !matches!(node, Tree::Loop { .. }) {
            return self.inside(place, node, marks_left);
        }
        let conflicts = Conflicts::new(self.proposal, place, node)?;
        let subject = Subject { place, node, size, conflicts };
        if let Some(own) = self.parallel(&subject, place, node)? {
            let marks_left = if size.trips < PLENTY_OF_TRIPS { marks_left - 1 } else { 0 };
            let inner = self.inside(place, node, marks_left)?;
            let least = if size.trips < FEW_TRIPS { 0.0 } else { LEAST_NESTED_SHARE };
            // A sum pays for its chunks even while this loop has the threads.
            let may_split = size.trips < FEW_TRIPS && !own.picks.iter().any(Pick::has_storage);
            let is_kept = |pick: &Pick| {
                pick.cycles >= size.cycles * least && (may_split || pick.totals.is_empty())
            };
            let picks = inner.picks.into_iter().filter(is_kept).chain(own.picks).collect();
            return Ok(Plan { cycles: own.cycles.min(inner.cycles), picks });
        }
        let mut best = self.inside(place, node, marks_left)?;
        if at_best * REORDERING_COST >= best.cycles && !self.force {
            return Ok(best);
        }
        let chain = loops_inside(place, node);
        let moved = chain.iter().map(|(place, node)| self.parallel(&subject, place, node));
        let wavefront = chain.first().map(|(place, node)| self.wavefront(&subject, place, node));
        let table = std::iter::once_with(|| self.table_wavefront(&subject));
        let loops =
            [(place, node)].into_iter().chain(chain.iter().map(|(place, node)| (place, *node)));
        let split = loops.map(|(place, node)| self.split_sums(&subject, place, node));
        for other in moved.chain(wavefront).chain(table).chain(split) {
            if let Some(other) = other?.filter(|plan| plan.cycles * REORDERING_COST < best.cycles) {
                best = Plan { cycles: other.cycles * REORDERING_COST, ..other };
            }
        }
        Ok(best)
    }

    fn inside(&self, place: &Place, node: &Tree, marks_left: usize) -> Result<Plan> {
        let mut whole = Plan { cycles: 0.0, picks: Vec::new() };
        for (place, child) in place.children(node) {
            let Plan { mut cycles, mut picks } = self.plan(&place, child, marks_left)?;
            // Nothing can be made private among lanes or copies.
            let is_in_tile = matches!(mark_of(node), Some(Mark::Vector(_) | Mark::Jam(_)));
            if is_in_tile && picks.iter().any(Pick::has_storage) {
                (cycles, picks) = (self.sizes.of(&place, child).cycles, Vec::new());
            }
            whole.cycles += cycles;
            whole.picks.splice(0..0, picks);
        }
        Ok(whole)
    }

    /// Strips of the loop at `place`, which is the subject or a loop inside it, as a parallel loop
    /// around the subject.
    fn parallel(&self, subject: &Subject, place: &Place, node: &Tree) -> Result<Option<Plan>> {
        let (across, trips) = self.strips_of(subject, place, node);
        let cycles = self.shared_cycles(Size { trips, ..subject.size });
        if !self.gains(cycles, subject.size) {
            return Ok(None);
        }
        let private = self.obstacles(subject, place, node, |_| false)?;
        Ok(private.map(|private| subject.plan(cycles, across, None, private, Vec::new())))
    }

    /// The same for a loop that also carries updates which may be reordered.
    fn split_sums(&self, subject: &Subject, place: &Place, node: &Tree) -> Result<Option<Plan>> {
        let Subject { conflicts, size, .. } = subject;
        let commutes = |array| conflicts.commute_on(array);
        if !conflicts.arrays().into_iter().any(commutes) {
            return Ok(None);
        }
        let Some(arrays) = self.obstacles(subject, place, node, commutes)? else { return Ok(None) };
        let (summed, private): (Vec<_>, Vec<_>) =
            arrays.into_iter().partition(|own| commutes(*own));
        let (depth, mut totals, mut cells) = (subject.place.depth(), Vec::new(), 0.0);
        for array in summed {
            for updates in conflicts.groups_on(array) {
                let total = Total::new(self.scop, self.proposal, &updates, array, depth)?;
                let (Some(total), true) = (total, self.can_move(&updates, array)?) else {
                    return Ok(None);
                };
                cells += self.sizes.cells(&total)?;
                totals.push(total);
            }
        }
        // The generated code cuts the loop into chunks, so it needs no strips for its length.
        let (across, mut trips) = match (place.depth() == depth, mark_of(node)) {
            (true, None) => (Strips { depth, size: 1 }, size.trips),
            _ => self.strips_of(subject, place, node),
        };
        if !self.force {
            trips = trips.min(size.cycles / size.entries / (cells * CYCLES_PER_CELL));
        }
        let cycles = self.shared_cycles(Size { trips, ..*size });
        let pays = !totals.is_empty() && self.gains(cycles, *size);
        Ok(pays.then(|| subject.plan(cycles, across, None, private, totals)))
    }

    /// Whether these updates of the array can be made in other storage.
    fn can_move(&self, updates: &[&Leaf], array: usize) -> Result<bool> {
        let is_whole = |leaf: &&Leaf| self.execution.paths(leaf.statement).len() == 1;
        let can_move =
            updates.iter().all(is_whole) && self.proposal.arrays[array].element.is_some();
        let mut accesses = self.execution.accesses_to(array);
        accesses.try_fold(can_move, |so_far, id| Ok(so_far && self.execution.is_exact(id)?))
    }

    /// What threads would take of the loop at `place`, and how many of those it has.
    fn strips_of(&self, subject: &Subject, place: &Place, node: &Tree) -> (Strips, f64) {
        let (mark, is_moved) = (mark_of(node), place.depth() > subject.place.depth());
        let is_innermost = node.leaves().iter().all(|leaf| leaf.times.len() == place.depth() + 1);
        let needs_length = is_innermost || is_moved && matches!(mark, Some(Mark::Vector(_)));
        let group = group_size(mark);
        let size = match (needs_length, self.force) {
            (false, _) => group,
            (true, true) => 2 * group,
            (true, false) => STRIP.next_multiple_of(group),
        };
        let trips = self.sizes.of(place, node).trips * f64::from(group) / f64::from(size);
        (Strips { depth: place.depth(), size }, trips)
    }

    /// The arrays on which iterations of the loop at `place` conflict. `None` unless each is a
    /// temporary or `is_excused`.
    fn obstacles(
        &self,
        subject: &Subject,
        place: &Place,
        node: &Tree,
        is_excused: impl Fn(usize) -> bool,
    ) -> Result<Option<Vec<usize>>> {
        // Whatever is true of single iterations is true of strips, and is quicker to prove.
        let groups = Strips { depth: place.depth(), size: group_size(mark_of(node)) };
        let counter = |leaf: &Leaf| groups.counter(leaf);
        let (conflicts, is_moved) = (&subject.conflicts, place.depth() > subject.place.depth());
        conflicts.obstacles(&counter, |array| {
            let is_temporary =
                || conflicts.is_temporary(self.scop, &self.execution, array, &[&counter]);
            Ok(is_excused(array) || !is_moved && is_temporary()?)
        })
    }
}

impl Subject<'_> {
    fn plan(
        &self,
        cycles: f64,
        across: Strips,
        wave: Option<Wave>,
        private: Vec<usize>,
        totals: Vec<Total>,
    ) -> Plan {
        let place = self.place.clone();
        Plan {
            cycles,
            picks: vec![Pick { place, across, wave, private, totals, cycles: self.size.cycles }],
        }
    }
}

pub(super) fn mark_of(node: &Tree) -> Option<Mark> {
    if let Tree::Loop { mark, .. } = node { *mark } else { None }
}

/// The loops that are nested in this one with nothing beside them.
fn loops_inside<'a>(place: &Place, node: &'a Tree) -> Vec<(Place, &'a Tree)> {
    let inner = |(place, node): &(Place, &'a Tree)| {
        place.children(node).pop().filter(|(_, body)| matches!(body, Tree::Loop { .. }))
    };
    std::iter::successors(Some((place.clone(), node)), inner).skip(1).collect_vec()
}
