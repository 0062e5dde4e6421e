//! Statements while they are being made: where they stand, and what they touch.

use itertools::Itertools;
use jscop_expr::{Cond, Expr, relation};
use jscop_isl::{Dim, Id, Map, Set, Space};
use jscop_llvm::{Block, Type, Value};
use jscop_model::{Access, Leaf, Statement, Tree};
use jscop_schema::AccessKind;

use crate::shapes::within;
use crate::{Body, Layout, Term};

/// A point in the program text, with the iterations that pass it.
#[derive(Clone)]
pub(crate) struct Site {
    pub block: Block,
    /// Something that identifies each enclosing loop, outermost first.
    pub loops: Vec<(Value, usize)>,
    /// Orders the sites within one iteration: an instruction's position, then a place after it.
    pub rank: (usize, usize),
    pub domain: Set,
}

impl Site {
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

/// Which cells an instance touches.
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

    /// The same access under a guard.
    pub fn maybe(&self) -> Self {
        let reach = if self.is_scattered() { self.reach.clone() } else { Reach::Maybe(Cond::TRUE) };
        Self { reach, ..self.clone() }
    }

    pub fn is_scattered(&self) -> bool {
        matches!(self.reach, Reach::Within(_) | Reach::Anywhere)
    }

    /// `{ iteration -> cell }`, with no name on the cells.
    pub fn cells(&self, site: &Site) -> Map {
        let cells = self.named_cells(&site.domain.space());
        match &self.reach {
            Reach::Maybe(condition) => {
                cells.intersect_domain(&condition.to_set(&site.domain.space()))
            }
            _ => cells,
        }
    }

    /// The same for all iterations, so that each has a cell to name.
    fn named_cells(&self, iterations: &Space) -> Map {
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

#[derive(Clone)]
pub(crate) struct Draft {
    pub site: Site,
    pub reads: Vec<Reference>,
    /// Those of a loop within the statement, but for the last.
    pub side_writes: Vec<Reference>,
    pub write: Reference,
    pub body: Body,
}

impl Draft {
    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        self.reads.iter().chain(self.writes())
    }

    pub fn writes(&self) -> impl Iterator<Item = &Reference> {
        self.side_writes.iter().chain([&self.write])
    }

    /// Whether it only writes back what it has read.
    pub fn is_idle(&self) -> bool {
        matches!(self.body.terms[..], [Term::Read(position)] if self.reads[position] == self.write)
    }

    pub fn to_statement(&self, name: String, variables: &[Variable]) -> Statement {
        let domain = self.site.domain.with_tuple(&Id::new(&name));
        let access = |kind, reference: &Reference| {
            let relation = reference
                .named_cells(&domain.space().unnamed_set(self.site.loops.len()))
                .with_tuple(Dim::Out, &Id::new(&variables[reference.array].name));
            Access {
                kind,
                must: reference.reach == Reach::One,
                array: reference.array,
                relation: relation.with_tuple(Dim::In, &Id::new(&name)),
            }
        };
        let reads = self.reads.iter().map(|read| access(AccessKind::Read, read));
        let location = self.body.anchor.location();
        Statement {
            accesses: reads
                .chain(self.writes().map(|cell| access(AccessKind::Write, cell)))
                .collect(),
            is_copy: false,
            reduction: None,
            operations: Default::default(),
            line: location.as_ref().map(|location| location.line),
            file: location.map(|location| location.file),
            name,
            domain,
        }
    }
}

/// The model of drafts that are sorted by rank, and their order.
pub(crate) fn to_model(drafts: &[Draft], variables: &[Variable]) -> (Vec<Statement>, Tree) {
    let statement =
        |(index, draft): (usize, &Draft)| draft.to_statement(format!("S{index}"), variables);
    let statements = drafts.iter().enumerate().map(statement).collect_vec();
    let order = nest(drafts, &statements, &(0..drafts.len()).collect_vec(), 0);
    (statements, order)
}

fn nest(drafts: &[Draft], statements: &[Statement], members: &[usize], depth: usize) -> Tree {
    let loop_of = |index: &usize| drafts[*index].site.loops.get(depth);
    let groups = members.chunk_by(|a, b| loop_of(a).is_some() && loop_of(a) == loop_of(b));
    Tree::sequence(groups.map(|group| {
        if loop_of(&group[0]).is_some() {
            return Tree::looping(None, nest(drafts, statements, group, depth + 1));
        }
        let space = statements[group[0]].domain.space();
        let times = (0..depth).map(|depth| space.local().variable(Dim::Out, depth)).collect();
        Tree::Leaf(Leaf { statement: group[0], filter: space.universe(), times })
    }))
}
