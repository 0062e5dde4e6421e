//! Decides whether a load may be made sooner than the original makes it. Only this file can make an
//! [`EarlyRead`], which carries two proofs: why the load cannot fault, and why the original finds the
//! same value later.
//!
//! [`Prover`] judges the sizes and pointers that are loaded once, before all checks. [`EarlyReads`]
//! judges the loads of the probes and of the row check, which later layers ask for. Those rely on
//! the model, and so on the reads before them: where one of these would be confirmed too late, the
//! checks have no safe order, and the region is refused.

use itertools::Itertools;
use jscop_llvm::{Flag, Function, Opcode, Value};

use crate::control::region::RegionCfg;
use crate::early::history::{earlier_loads, is_still_there};
use crate::early::invariants::Invariants;
use crate::early::progress::Progress;
use crate::early::stage::Stage;
use crate::early::steering::Steering;
use crate::early::writers::{Writers, may_write_pointers, overwritable_input, plain_writes};
use crate::ir::instructions::{base_of, ends_of, is_plain_write};
use crate::ir::names::describe;
use crate::types::accesses::Address;
use crate::types::checks::Preliminary;
use crate::types::layout::POINTER_BYTES;
use crate::types::refusal::{Result, refuse};

/// Why an early read cannot fault.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NoFault {
    /// LLVM knows that the address can be read anywhere in the function.
    AlwaysValid,
    /// This other load has read the cell: early, or before the region with nothing written since.
    /// Its value is used, so no load is added.
    ReadBefore(Value),
    /// The original makes the load in the first iteration of each loop around it, if the tests
    /// before it pass. The new code makes those tests first.
    Reached,
    /// The new code makes the load for each iteration in the original's order, and stops at the
    /// first probe that fails. Up to there the original runs as modelled, and makes the same loads.
    InOrder,
    /// The model says that the original reads these entries of a table, whatever its data is.
    Modelled,
}

/// Why the original finds the value that an early read has found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unchanged {
    /// LLVM's alias analysis says that no instruction of the region writes the cell, in any iteration.
    NoWriter,
    /// Only stores, fills and copies may write the cell, and a run-time check shows that none does.
    Checked,
    /// The region does write the cell, to swap two buffers. The value only stands for what the cell
    /// holds at first; the original's load stays an access of the model.
    FirstValueOnly,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct EarlyRead {
    /// The original's.
    pub load: Value,
    /// Its address: for a preliminary, as a value from before the region.
    pointer: Value,
    pub no_fault: NoFault,
    pub unchanged: Unchanged,
}

impl EarlyRead {
    /// One whose address is computed as the original computes it.
    fn in_place(load: Value, no_fault: NoFault, unchanged: Unchanged) -> Self {
        Self { load, pointer: load.operands()[0], no_fault, unchanged }
    }

    /// The first stage at which all that `no_fault` takes for granted is known.
    pub fn made_at(&self) -> Stage {
        match self.no_fault {
            NoFault::AlwaysValid | NoFault::ReadBefore(_) | NoFault::Reached => {
                Stage::Preliminaries
            }
            NoFault::InOrder => Stage::Probes,
            NoFault::Modelled => Stage::RowCheck,
        }
    }

    /// The stage that shows it to be `unchanged`, if that needs a check.
    pub fn confirmed_at(&self, has_rows: bool) -> Option<Stage> {
        (self.unchanged == Unchanged::Checked).then(|| Stage::of_overlap_check(has_rows))
    }
}

pub(super) struct Prover<'a> {
    region: &'a RegionCfg<'a>,
    writers: Writers<'a>,
    steering: Steering,
    earlier_loads: Vec<Value>,
}

impl<'a> Prover<'a> {
    pub fn new(region: &'a RegionCfg<'a>) -> Self {
        let (writers, steering) = (Writers::new(region), Steering::new(region));
        Self { region, writers, steering, earlier_loads: earlier_loads(region) }
    }

    /// For a load whose address is the invariant `pointer`. Also gives the steps that must come first.
    pub fn invariant(
        &self,
        load: Value,
        pointer: Value,
        progress: &Progress,
        known: &Invariants,
    ) -> Option<(EarlyRead, Vec<Preliminary>)> {
        let block = load.block()?;
        let is_certain = progress.is_certain(block, known);
        // No check could pass if the region has a store to the very address.
        if self.writers.targets().any(|target| [pointer, load.operands()[0]].contains(&target)) {
            let (no_fault, unchanged) = (NoFault::Reached, Unchanged::FirstValueOnly);
            let read = EarlyRead { load, pointer, no_fault, unchanged };
            return (load.ty().is_pointer() && is_certain).then(|| (read, Vec::new()));
        }
        // What LLVM knows of a pointer that the region loads is only true where it does so.
        let is_from_before = self.region.block_of(base_of(pointer)).is_none();
        let (no_fault, steps) = if let Some(earlier) = self.earlier_load(load, pointer) {
            (NoFault::ReadBefore(earlier), Vec::new())
        } else if is_certain {
            (NoFault::Reached, Vec::new())
        } else if is_from_before && load.is_speculatable() {
            (NoFault::AlwaysValid, Vec::new())
        } else {
            let first = progress.first_iteration().filter(|_| self.steering.all.contains(&load))?;
            (NoFault::Reached, first.way_to(block, known)?)
        };
        let unchanged = self.unchanged(load, pointer)?;
        Some((EarlyRead { load, pointer, no_fault, unchanged }, steps))
    }

    /// For a load of the cell that `first` has read early. It needs its own proof that the cell
    /// stays: alias analysis goes by each load's type in the source, so a store that `first` cannot
    /// see may be one that this load does.
    pub fn duplicate(
        &self,
        load: Value,
        pointer: Value,
        first: Value,
        reads: &EarlyReads,
    ) -> Option<EarlyRead> {
        let is_watched =
            reads.watched().any(|(other, cell)| cell == pointer && other.ty() == load.ty());
        let unchanged = if is_watched && self.writers.suspects(load).all(is_plain_write) {
            Unchanged::Checked
        } else {
            self.unchanged(load, pointer)?
        };
        Some(EarlyRead { load, pointer, no_fault: NoFault::ReadBefore(first), unchanged })
    }

    /// For the length of a row: the reads of the first row's two ends, and the steps that make them.
    pub fn first_row_ends(
        &self,
        length: Value,
        progress: &Progress,
        known: &Invariants,
    ) -> Option<([EarlyRead; 2], Vec<Preliminary>)> {
        let first = progress.first_iteration().filter(|_| self.steering.vital.contains(&length))?;
        let ends = ends_of(length)?;
        // In an innermost loop, the probe would take as long as the work.
        let around = self.region.loops(length.block()?).last()?;
        if self.region.graph.height(*around) == 1
            || ends.iter().any(|end| self.writers.suspects(*end).next().is_some())
        {
            return None;
        }
        let read = |end| EarlyRead::in_place(end, NoFault::Reached, Unchanged::NoWriter);
        Some((ends.map(read), first.compute(length, &ends, known)?))
    }

    /// A load before the region that has found what this one would find as the region begins.
    fn earlier_load(&self, load: Value, pointer: Value) -> Option<Value> {
        let is_same =
            |earlier: &Value| earlier.operands() == [pointer] && earlier.is_same_operation(load);
        let latest = self.earlier_loads.iter().copied().find(is_same);
        latest.filter(|earlier| is_still_there(self.region, *earlier, load))
    }

    fn unchanged(&self, load: Value, pointer: Value) -> Option<Unchanged> {
        let mut suspects = self.writers.suspects(load).peekable();
        if suspects.peek().is_none() {
            return Some(Unchanged::NoWriter);
        }
        // Plain data is better left to the model, which can follow writes to it.
        let is_data = !self.steering.vital.contains(&load)
            && self.writers.targets().any(|target| base_of(target) == base_of(pointer));
        (!is_data && self.steering.all.contains(&load) && suspects.all(is_plain_write))
            .then_some(Unchanged::Checked)
    }
}

/// All the early reads of one region. What the checks must cover is read off this list.
#[derive(Clone, Default)]
pub(crate) struct EarlyReads {
    all: Vec<EarlyRead>,
    /// One answer serves the last tables of all arrays, and is found when the first is added.
    of_tables: Option<Unchanged>,
}

impl EarlyReads {
    pub(super) fn add(&mut self, read: EarlyRead) {
        if !self.all.contains(&read) {
            self.all.push(read);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &EarlyRead> {
        self.all.iter()
    }

    fn checked(&self, stage: Stage) -> impl Iterator<Item = &EarlyRead> {
        self.iter()
            .filter(move |read| read.made_at() == stage && read.unchanged == Unchanged::Checked)
    }

    /// Whether a check must show that what is read at this stage is not overwritten.
    pub fn awaits_check(&self, stage: Stage) -> bool {
        self.checked(stage).next().is_some()
    }

    /// The cells of the preliminaries that the checks of overlap must cover, each as a load and
    /// its address. They are in no array of the model.
    pub fn watched(&self) -> impl Iterator<Item = (Value, Value)> {
        let cells = self.checked(Stage::Preliminaries).map(|read| (read.load, read.pointer));
        cells.unique_by(|(load, pointer)| (*pointer, load.ty()))
    }

    /// In a region with tables of rows: a load that is made before the stage, but is not yet
    /// confirmed as the stage begins. The original may find another value there.
    pub fn in_doubt_at(&self, stage: Stage) -> Option<Value> {
        let is_open =
            |read: &&EarlyRead| read.made_at() < stage && read.confirmed_at(true) >= Some(stage);
        self.iter().find(is_open).map(|read| read.load)
    }

    /// Adds the loads of a probe of data, unless their cells would be confirmed only after it: the
    /// row check relies on the probes' answer. The caller sees to it that no statement writes them.
    pub fn add_probed_data(&mut self, loads: impl Iterator<Item = Value>, has_rows: bool) -> bool {
        let is_in_time = Stage::of_overlap_check(has_rows) < Stage::Probes;
        for load in loads.filter(|_| is_in_time) {
            self.add(EarlyRead::in_place(load, NoFault::InOrder, Unchanged::Checked));
        }
        is_in_time
    }

    /// Adds the loads of the probes that compare each row's length with the first one's.
    pub fn add_probed_row_ends(&mut self, region: &RegionCfg, known: &Invariants) -> Result<()> {
        if !known.row_lengths.is_empty()
            && self.in_doubt_at(Stage::Probes).is_some()
            && let Some(load) = overwritable_input(region, known)
        {
            let reason = "a store may change a size or pointer that decides which rows' lengths are \
                          read; a local copy of it would help";
            return refuse(load, reason);
        }
        for end in known.row_lengths.iter().filter_map(|length| ends_of(*length)).flatten() {
            self.add(EarlyRead::in_place(end, NoFault::InOrder, Unchanged::NoWriter));
        }
        Ok(())
    }

    /// Adds the loads of row pointers on the way to an address, which the row check makes.
    ///
    /// The check follows the pointers of all tables but the last before it has shown anything, so
    /// LLVM must know that those stay. The last table's pointers are only compared, so the check
    /// itself can show that no store reaches them.
    pub fn add_table_entries(
        &mut self,
        region: &RegionCfg,
        known: &Invariants,
        address: &Address,
    ) -> Result<()> {
        let Some((&last, outer)) = address.loads.split_last() else { return Ok(()) };
        let (function, name) = (region.graph.function, describe(address.buffers[0]));
        if i128::from(function.pointer_bits()) != 8 * POINTER_BYTES {
            return refuse(
                last,
                format!("{name} has row pointers, and pointers are not 64 bits wide"),
            );
        }
        // With a size in doubt, an entry is only known to exist because a later one of the same
        // table does. That needs one table, and steps through it that stay within one object.
        let pointers = std::iter::successors(Some(last.operands()[0]), |pointer| {
            pointer.indexed_type().map(|_| pointer.operands()[0])
        });
        let mut steps = pointers.filter(|pointer| pointer.indexed_type().is_some());
        if !outer.is_empty() || !steps.all(|step| step.has(Flag::NoSignedWrap)) {
            self.require_known_rows(&name)?;
        }
        for write in plain_writes(region) {
            let may_change = |load: &Value| function.may_overwrite(write, *load);
            let is_to_table = || match write.operands()[..] {
                [value, target]
                    if write.opcode() == Some(Opcode::Store) && value.ty().is_pointer() =>
                {
                    base_of(target) == base_of(last.operands()[0])
                }
                _ => false,
            };
            let can_be_checked = known.home(region, last).is_some() && !is_to_table();
            if outer.iter().any(may_change) || (!can_be_checked && may_change(&last)) {
                return refuse(
                    write,
                    format!(
                        "this store may change the row pointers of {name}; `restrict` would help"
                    ),
                );
            }
        }
        let unchanged = *self.of_tables.get_or_insert_with(|| {
            if may_write_pointers(region) { Unchanged::Checked } else { Unchanged::NoWriter }
        });
        for &load in outer {
            self.add(EarlyRead::in_place(load, NoFault::Modelled, Unchanged::NoWriter));
        }
        self.add(EarlyRead::in_place(last, NoFault::Modelled, unchanged));
        Ok(())
    }

    /// Refuses a write to a row that may reach a cell from which swapped buffers are taken.
    ///
    /// Only the row check would find that out. But it reads the tables that the cell held at first,
    /// and after such a write the original may never use those: they may not even be there.
    pub fn require_first_values(&self, function: Function, write: Value) -> Result<()> {
        let mut firsts = self.iter().filter(|read| read.unchanged == Unchanged::FirstValueOnly);
        if firsts.any(|read| function.may_overwrite(write, read.load)) {
            let reason = "this store to a row may change the pointers that are swapped; \
                          local copies of them would help";
            return refuse(write, reason);
        }
        Ok(())
    }

    /// Refuses the rows of `name` unless the original is known to use just those that the model says.
    pub fn require_known_rows(&self, name: &str) -> Result<()> {
        let Some(load) = self.in_doubt_at(Stage::RowCheck) else { return Ok(()) };
        let reason = format!(
            "a store may change a size or pointer that decides which rows of {name} are used; \
             a local copy of it would help"
        );
        refuse(load, reason)
    }
}
