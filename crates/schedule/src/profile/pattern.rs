//! How an access moves with the loops around it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{Deref, DerefMut};

use jscop_expr::{Atom, Expr, Var};
use jscop_isl::Result;
use jscop_model::{Access, Array};

use crate::profile::sample::Sample;

/// Shorter strides count as ones that a shuffle can serve, which needs a constant.
pub(crate) const LEAST_VARIABLE_STRIDE: f64 = 5.0;
/// Stands for the length of a row that the file does not give.
const UNKNOWN_SIZE: i128 = 1000;

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub walk: Walk,
    /// `None` if the access may touch several cells.
    pub subscripts: Option<Vec<Expr>>,
    /// The strides that depend on the parameters, each with the depth of its loop.
    pub pitches: Vec<(usize, Expr)>,
}

/// The part of a pattern that the cost model reads.
#[derive(Clone, Debug)]
pub(crate) struct Walk {
    pub array: usize,
    pub is_write: bool,
    pub must: bool,
    pub element_bytes: f64,
    /// How many elements one step of each loop moves the access.
    pub strides: Vec<f64>,
    /// A loop that brings another read of the kernel to this one's cell within a few iterations.
    pub beside: Option<usize>,
    /// A digest of the subscripts; `None` if data chooses the cell.
    pub cell: Option<u64>,
    /// A bit for each loop whose counter is in the subscripts.
    counters: u128,
    /// A bit for each loop that picks a row from a table of pointers.
    rows: u128,
}

impl Deref for Pattern {
    type Target = Walk;

    fn deref(&self) -> &Walk {
        &self.walk
    }
}

impl DerefMut for Pattern {
    fn deref_mut(&mut self) -> &mut Walk {
        &mut self.walk
    }
}

pub(crate) fn subscripts(access: &Access) -> Result<Option<Vec<Expr>>> {
    access.relation.is_single_valued()?.then(|| Expr::from_map(&access.relation)).transpose()
}

/// Whether it has a minimum, a maximum or a condition in it.
pub(crate) fn has_choice(subscript: &Expr) -> bool {
    !choices(subscript).is_zero()
}

fn choices(subscript: &Expr) -> Expr {
    let is_choice = |atom: &Atom| matches!(atom, Atom::Min(..) | Atom::Max(..) | Atom::Select(..));
    subscript
        .filter(|atoms, _| atoms.iter().any(is_choice) && !Expr::product(atoms).is_parametric())
}

fn counters_in(subscripts: &[Expr]) -> u128 {
    let bit = |variable| if let Var::Dim(depth @ ..128) = variable { 1 << depth } else { 0 };
    subscripts.iter().flat_map(Expr::variables).map(bit).fold(0, |all, own| all | own)
}

/// In elements. `None` if the subscripts do not move evenly.
fn stride(subscripts: &[Expr], array: &Array, depth: usize) -> Option<Expr> {
    let mut stride = Expr::default();
    for (subscript, size) in subscripts.iter().zip(&array.sizes) {
        if choices(subscript).uses(&Var::Dim(depth)) {
            return None;
        }
        let at = |step| subscript.evaluate(&|any| if *any == Var::Dim(depth) { step } else { 0 });
        stride = stride * size.clone().unwrap_or(UNKNOWN_SIZE.into()) + (at(1) - at(0));
    }
    Some(stride)
}

impl Pattern {
    /// `coordinates` gives the instance as a function of `loops` counters.
    pub fn new(
        access: &Access,
        array: &Array,
        coordinates: &[Expr],
        loops: usize,
        sample: &Sample,
    ) -> Result<Self> {
        let subscripts = subscripts(access)?.map(|subscripts| {
            subscripts.iter().map(|subscript| subscript.at(coordinates)).collect::<Vec<_>>()
        });
        let (mut strides, mut pitches) = (Vec::new(), Vec::new());
        for depth in 0..loops {
            let own = subscripts.as_ref().and_then(|cell| stride(cell, array, depth));
            let own = own.unwrap_or(UNKNOWN_SIZE.into());
            let length = sample.value_of(&own).abs() as f64;
            if own.as_constant().is_some() {
                strides.push(length);
            } else {
                strides.push(length.max(LEAST_VARIABLE_STRIDE));
                pitches.push((depth, own));
            }
        }
        let digest = |subscripts: &Vec<Expr>| {
            let mut hasher = DefaultHasher::new();
            subscripts.hash(&mut hasher);
            hasher.finish()
        };
        // What stands before a row of unknown length is taken to pick that row.
        let tables = array.sizes.iter().rposition(Option::is_none).unwrap_or(0);
        let known = subscripts.as_deref().unwrap_or_default();
        let walk = Walk {
            array: access.array,
            is_write: access.is_write(),
            must: access.must,
            element_bytes: array.element_bytes().into(),
            strides,
            beside: None,
            cell: subscripts.as_ref().map(digest),
            counters: counters_in(known),
            rows: counters_in(&known[..tables.min(known.len())]),
        };
        Ok(Self { walk, subscripts, pitches })
    }

    /// For a cell that will be in a copy with a layout of its own.
    pub fn set_stride(&mut self, depth: usize, stride: f64) {
        self.strides[depth] = stride;
        self.rows = 0;
        self.pitches.retain(|(own, _)| *own != depth);
    }

    /// Whether both are reads that differ only by a few steps of the loop at `depth`.
    pub fn is_beside(&self, other: &Self, depth: usize) -> bool {
        let (Some(own), Some(others)) = (&self.subscripts, &other.subscripts) else { return false };
        let is_near = |(own, other): (&Expr, &Expr)| {
            own == other
                || (own.uses(&Var::Dim(depth))
                    && (own - other).as_constant().is_some_and(|by| by.abs() <= 2))
        };
        self.array == other.array
            && !self.is_write
            && !other.is_write
            && own.iter().zip(others).all(is_near)
    }

    /// Whether it is a write, or one of `patterns` writes its cell.
    pub fn is_written_by(&self, patterns: &[Self]) -> bool {
        self.is_write || patterns.iter().any(|write| write.is_write && write.is_same_cell(self))
    }
}

impl Walk {
    pub fn moves_with(&self, depth: usize) -> bool {
        self.strides[depth] != 0.0 || self.counters >> depth.min(127) & 1 == 1
    }

    pub fn changes_row_with(&self, depth: usize) -> bool {
        self.rows >> depth.min(127) & 1 == 1
    }

    pub fn is_same_cell(&self, other: &Self) -> bool {
        self.array == other.array && self.cell.is_some() && self.cell == other.cell
    }
}
