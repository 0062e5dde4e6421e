//! The loop tree. `Var::Dim(d)` is the counter of the enclosing loop whose depth is `d`.

use jscop_expr::{Cond, Expr};
use jscop_model::Mark;

#[derive(Clone, Debug)]
pub enum Node {
    Block(Vec<Node>),
    For(Box<Loop>),
    If {
        condition: Cond,
        then: Box<Node>,
        otherwise: Box<Node>,
    },
    /// Loads cells into registers, runs the body, and stores them back. A cell that the body need not
    /// write is stored only if it has changed.
    Hold {
        registers: Vec<Register>,
        body: Box<Node>,
    },
    Run(Instance),
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub depth: usize,
    pub first: Expr,
    /// The counter never exceeds this.
    pub limit: Expr,
    pub step: i128,
    /// A vector or jammed loop counts whole groups of iterations.
    pub mark: Option<Mark>,
    pub body: Node,
}

#[derive(Clone, Debug)]
pub struct Register {
    pub cell: Cell,
    pub lanes: u32,
}

/// One instance of a statement for each lane, `Var::Lane` telling them apart.
#[derive(Clone, Debug)]
pub struct Instance {
    pub statement: usize,
    pub lanes: u32,
    /// Holds for the lanes that are instances.
    pub guard: Cond,
    /// The instance's coordinates in the statement's domain.
    pub coordinates: Vec<Expr>,
    /// One for each of the statement's accesses.
    pub places: Vec<Place>,
}

#[derive(Clone, Debug)]
pub enum Place {
    Memory(Cell),
    /// A register of the enclosing `Hold`. A write leaves the lanes outside `guard` as they are.
    Register {
        index: usize,
        guard: Cond,
    },
    /// An access to this array that may touch several cells.
    Somewhere(usize),
}

#[derive(Clone, Debug)]
pub struct Cell {
    pub array: usize,
    pub subscripts: Vec<Expr>,
    /// Holds for the lanes whose cell the program touches. Others must not be touched.
    pub guard: Cond,
    /// Whether it is touched wherever the guard holds. Otherwise that depends on data.
    pub must: bool,
    pub is_write: bool,
    /// If true, the statements beside it in its tile never write this cell.
    pub is_apart: bool,
}

impl Cell {
    /// One that may be touched in every lane.
    pub fn certain(array: usize, subscripts: Vec<Expr>) -> Self {
        Self { array, subscripts, guard: Cond::TRUE, must: true, is_write: false, is_apart: false }
    }
}

impl Node {
    pub const NOTHING: Self = Self::Block(Vec::new());

    pub(crate) fn branch(
        condition: Cond,
        then: impl FnOnce() -> Self,
        otherwise: impl FnOnce() -> Self,
    ) -> Self {
        match condition.as_constant() {
            Some(true) => then(),
            Some(false) => otherwise(),
            None => {
                Self::If { condition, then: Box::new(then()), otherwise: Box::new(otherwise()) }
            }
        }
    }

    pub fn children(&self) -> Vec<&Self> {
        match self {
            Self::Block(children) => children.iter().collect(),
            Self::For(inner) => vec![&inner.body],
            Self::If { then, otherwise, .. } => vec![then, otherwise],
            Self::Hold { body, .. } => vec![body],
            Self::Run(_) => Vec::new(),
        }
    }

    pub fn instances(&self) -> Vec<&Instance> {
        match self {
            Self::Run(instance) => vec![instance],
            _ => self.children().into_iter().flat_map(Self::instances).collect(),
        }
    }
}
