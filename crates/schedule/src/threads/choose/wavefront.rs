//! Cuts a loop that carries dependences into rows and columns of pieces, which run by diagonals.

use std::collections::BTreeMap;

use itertools::Itertools;
use jscop_expr::Expr;
use jscop_isl::{Dim, PwAff, Result};
use jscop_model::{Leaf, Proposal, Tree};

use super::{Chooser, Plan, Strips, Subject, mark_of};
use crate::profile::pattern::subscripts;
use crate::threads::conflicts::private_arrays;
use crate::threads::sizes::Size;
use crate::threads::{Place, group_size, strips};

/// A piece has at least this much work.
const PIECE_CYCLES: f64 = 30_000.0;
const MAX_SLOPE: u32 = 3;
/// What a sweep costs more if the one before has not left its cells in the cache.
const COLD_SWEEP_COST: f64 = 0.5;
/// The least sides of a piece that is cut by its cells, and what its short rows cost.
const CELL_COLUMNS: u32 = 128;
const CELL_ROWS: u32 = 8;
const SHORT_ROW_COST: f64 = 1.15;

/// What the columns are.
#[derive(Clone)]
pub(crate) enum Along {
    Loop(Strips),
    /// Strips of the last subscript of the cell that is written, which is given by statement.
    Cells {
        size: u32,
        subscripts: BTreeMap<usize, PwAff>,
    },
}

/// Its subscripts; none unless the statement has a single write, of one cell.
fn written_cell(proposal: &Proposal, leaf: &Leaf) -> Result<Vec<Expr>> {
    let accesses = proposal.statements[leaf.statement].accesses.iter();
    let write = accesses.filter(|access| access.is_write()).exactly_one().ok();
    Ok(write.map(subscripts).transpose()?.flatten().unwrap_or_default())
}

impl Along {
    /// `None` unless each leaf writes one cell of a table, in a column that is affine.
    pub fn cells(proposal: &Proposal, leaves: &[&Leaf], size: u32) -> Result<Option<Self>> {
        let mut subscripts = BTreeMap::new();
        for leaf in leaves {
            match &written_cell(proposal, leaf)?[..] {
                [_, .., last] if last.is_plain() => {
                    subscripts.insert(leaf.statement, last.to_function(&leaf.filter.space()))
                }
                _ => return Ok(None),
            };
        }
        Ok(Some(Self::Cells { size, subscripts }))
    }

    fn counter(&self, leaf: &Leaf) -> PwAff {
        match self {
            Self::Loop(strips) => strips.counter(leaf),
            Self::Cells { size, subscripts } => strips(&subscripts[&leaf.statement], *size),
        }
    }
}

/// The sequential loop around a parallel one: `slope` times that one's counter, plus `along`'s.
#[derive(Clone)]
pub(crate) struct Wave {
    pub slope: u32,
    pub along: Along,
}

impl Wave {
    pub fn counter(&self, across: Strips, leaf: &Leaf) -> PwAff {
        across.counter(leaf).scale(&i128::from(self.slope).into()).add(&self.along.counter(leaf))
    }
}

impl Chooser<'_> {
    /// The columns are strips of the loop at `place`, which is directly inside the subject.
    pub(super) fn wavefront(
        &self,
        subject: &Subject,
        place: &Place,
        node: &Tree,
    ) -> Result<Option<Plan>> {
        let inner = self.sizes.of(place, node);
        let length = self.piece_length(inner.cycles / inner.entries / inner.trips, 1);
        let across =
            Strips { depth: subject.place.depth(), size: group_size(mark_of(subject.node)) };
        let along = Strips { depth: place.depth(), size: length * group_size(mark_of(node)) };
        let cold_sweeps = if self.is_sweep(place, node)? { f64::from(length).recip() } else { 0.0 };
        let pieces = [subject.size.trips, inner.trips / f64::from(length)];
        self.diagonals(
            subject,
            across,
            Along::Loop(along),
            pieces,
            1.0 + COLD_SWEEP_COST * cold_sweeps,
        )
    }

    /// The columns are those of the tables that the subject fills, whatever loops it has for them.
    pub(super) fn table_wavefront(&self, subject: &Subject) -> Result<Option<Plan>> {
        let Subject { place, node, size, conflicts } = subject;
        // Columns would tear a buffer's copies and its users apart.
        if !private_arrays(node).is_empty() || !self.has_inner_sum(place, node)? {
            return Ok(None);
        }
        let width = if self.force { 16 } else { CELL_COLUMNS };
        let is_whole = |leaf: &&Leaf| self.execution.paths(leaf.statement).len() == 1;
        let along = Along::cells(self.proposal, &node.leaves(), width)?;
        let Some(along) = along.filter(|_| node.leaves().iter().all(is_whole)) else {
            return Ok(None);
        };
        let rows = Strips { depth: place.depth(), size: group_size(mark_of(node)) };
        let column = |leaf: &Leaf| along.counter(leaf);
        let columns = self.sizes.trips_with(
            self.proposal,
            place,
            node,
            &[&|leaf| rows.counter(leaf), &column],
        )?;
        let length =
            self.piece_length(size.cycles / size.entries / size.trips / columns, CELL_ROWS);
        let (across, pieces) = (
            Strips { size: rows.size * length, ..rows },
            [size.trips / f64::from(length), columns],
        );
        let Some(plan) = self.diagonals(subject, across, along.clone(), pieces, SHORT_ROW_COST)?
        else {
            return Ok(None);
        };
        let is_legal =
            conflicts.keep_order(&self.execution, &|leaf| across.counter(leaf), &column)?;
        Ok(is_legal.then_some(plan))
    }

    /// Whether most work is in a loop for each cell. Without one, short rows would wait for memory.
    fn has_inner_sum(&self, place: &Place, node: &Tree) -> Result<bool> {
        let leaf = self.sizes.heaviest(place, node).0;
        let rank = written_cell(self.proposal, leaf)?.len();
        Ok(leaf.filter.dim(Dim::Out)?.min(leaf.times.len() - place.depth()) > rank)
    }

    /// How many iterations of so many cycles make a piece.
    fn piece_length(&self, cycles: f64, least: u32) -> u32 {
        let length = ((PIECE_CYCLES / cycles).ceil() as u32).clamp(least, 1 << 16);
        if self.force { 2 } else { length.next_power_of_two() }
    }

    /// Whether each iteration of the loop writes the same cells of an array again.
    fn is_sweep(&self, place: &Place, node: &Tree) -> Result<bool> {
        let leaf = self.sizes.heaviest(place, node).0;
        let (cell, counter) =
            (written_cell(self.proposal, leaf)?, Expr::from_function(&leaf.times[place.depth()])?);
        // A subscript such as `t mod 2` only takes turns between buffers.
        let mut moving = cell.iter().filter(|own| own.is_plain()).flat_map(Expr::variables);
        Ok(!cell.is_empty() && !moving.any(|variable| counter.uses(&variable)))
    }

    /// With the least slope that the dependences allow. The pieces take `cost` times as long as
    /// they do in the order at hand.
    fn diagonals(
        &self,
        subject: &Subject,
        across: Strips,
        along: Along,
        [rows, columns]: [f64; 2],
        cost: f64,
    ) -> Result<Option<Plan>> {
        let Subject { place, node, size, conflicts } = subject;
        let cycles = |waves: f64| {
            let (entries, trips) = (size.entries * waves, rows * columns / waves);
            self.shared_cycles(Size { cycles: size.cycles * cost, entries, trips })
        };
        if columns < 2.0 || !self.gains(cycles(rows - 1.0 + columns), *size) {
            return Ok(None);
        }
        let (row, column) = (|leaf: &Leaf| across.counter(leaf), |leaf: &Leaf| along.counter(leaf));
        let mut private = Vec::new();
        for array in conflicts.arrays() {
            let is_scalar = self.proposal.arrays[array].sizes.is_empty();
            if is_scalar
                && conflicts.is_temporary(self.scop, &self.execution, array, &[&row, &column])?
            {
                private.push(array);
            }
        }
        for slope in 1..=MAX_SLOPE {
            let wave = Wave { slope, along: along.clone() };
            let diagonal = |leaf: &Leaf| wave.counter(across, leaf);
            // Where each row starts further on than the last, there are more diagonals than the sides suggest.
            let cycles = cycles(self.sizes.trips_with(self.proposal, place, node, &[&diagonal])?);
            if !self.gains(cycles, *size) {
                break;
            }
            if conflicts.follow(&row, &diagonal, &private)? {
                return Ok(Some(subject.plan(cycles, across, Some(wave), private, Vec::new())));
            }
        }
        Ok(None)
    }
}
