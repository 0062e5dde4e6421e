//! Points of the program, and the cells of arrays and scalars that are used there.

use itertools::Itertools;
use jscop_expr::{Cond, Expr, relation};
use jscop_isl::{Dim, Map, Set, Space};
use jscop_llvm::{Block, Type, Value};

use crate::types::bounds::within;
use crate::types::layout::Layout;

/// A point in the program text, with the iterations that pass it.
#[derive(Clone)]
pub(crate) struct ProgramPoint {
    pub block: Block,
    /// Something that identifies each enclosing loop, outermost first.
    pub loops: Vec<(Value, usize)>,
    /// Orders the points within one iteration: an instruction's position, then a place after it.
    pub rank: (usize, usize),
    pub domain: Set,
}

impl ProgramPoint {
    pub fn shared_loops(&self, other: &Self) -> usize {
        self.loops.iter().zip(&other.loops).take_while(|(a, b)| a == b).count()
    }

    /// `{ iteration here -> iteration there }` that agree on the first `depth` loops.
    pub fn alongside(&self, other: &Self, depth: usize) -> Map {
        let any = self.domain.space().universe().map_to(&other.domain.space().universe());
        (0..depth).fold(any, |pairs, outer| pairs.equate(Dim::In, outer, Dim::Out, outer))
    }

    /// `{ iteration here -> later iteration there }`
    pub fn before(&self, other: &Self) -> Map {
        let shared = self.shared_loops(other);
        let same = self.alongside(other, shared);
        let start = if self.rank < other.rank { same } else { same.space().empty_map() };
        (0..shared).fold(start, |pairs, depth| {
            pairs.union(&self.alongside(other, depth).order_lt(Dim::In, depth, Dim::Out, depth))
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Reference {
    pub array: usize,
    pub subscripts: Vec<Expr>,
    pub reach: Reach,
}

/// Which cells an instance accesses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    One,
    /// That one or none, and none unless the condition holds.
    Maybe(Cond),
    /// At most one of so many along the last dimension, from that one on.
    Within(i128),
    /// At most one of all. The subscripts mean nothing.
    Anywhere,
}

impl Reference {
    pub fn one(array: usize, subscripts: Vec<Expr>) -> Self {
        Self { array, subscripts, reach: Reach::One }
    }

    /// The same access under a predicate.
    pub fn maybe(&self) -> Self {
        let reach = if self.is_scattered() { self.reach.clone() } else { Reach::Maybe(Cond::TRUE) };
        Self { reach, ..self.clone() }
    }

    pub fn is_scattered(&self) -> bool {
        matches!(self.reach, Reach::Within(_) | Reach::Anywhere)
    }

    /// `{ iteration -> cell }`, with no name on the cells.
    pub fn cells(&self, point: &ProgramPoint) -> Map {
        let cells = self.named_cells(&point.domain.space());
        match &self.reach {
            Reach::Maybe(condition) => {
                cells.intersect_domain(&condition.to_set(&point.domain.space()))
            }
            _ => cells,
        }
    }

    /// The same for all iterations, so that each has a cell to name.
    pub fn named_cells(&self, iterations: &Space) -> Map {
        let (first, rank) = (relation(iterations, None, &self.subscripts), self.subscripts.len());
        match self.reach {
            Reach::One | Reach::Maybe(_) => first,
            Reach::Within(count) => {
                let mut moved = (0..rank).map(Expr::dim).collect_vec();
                moved[rank - 1] = Expr::dim(rank - 1) + Expr::dim(rank);
                let steps = first.add_dims(Dim::Out, 1);
                let space = steps.space().range();
                let run = within(&Expr::dim(rank), &count.into()).to_set(&space);
                steps.intersect_range(&run).apply_range(&relation(&space, None, &moved))
            }
            Reach::Anywhere => first.space().universe_map(),
        }
    }
}

pub(crate) struct Variable {
    pub name: String,
    pub element: Type,
    /// `None` for a scalar.
    pub layout: Option<Layout>,
    pub sizes: Vec<Option<Expr>>,
    /// Whether it has the root of the variable before it, and is known to be apart from that one.
    pub is_further_field: bool,
    pub live: bool,
    pub source: Option<String>,
}
