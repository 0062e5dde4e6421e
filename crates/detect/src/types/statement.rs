//! Statements: where they stand, which cells they access, and what they compute.

use itertools::Itertools;
use jscop_isl::{Dim, Id};
use jscop_model::{Leaf, Tree};
use jscop_schema::AccessKind;

use crate::types::body::{Body, Term};
use crate::types::cells::{ProgramPoint, Reach, Reference, Variable};

#[derive(Clone)]
pub(crate) struct Statement {
    pub point: ProgramPoint,
    pub reads: Vec<Reference>,
    /// Those of a loop within the statement, but for the last.
    pub side_writes: Vec<Reference>,
    pub write: Reference,
    pub body: Body,
}

impl Statement {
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

    pub fn to_model(&self, name: String, variables: &[Variable]) -> jscop_model::Statement {
        let domain = self.point.domain.with_tuple(&Id::new(&name));
        let access = |kind, reference: &Reference| {
            let relation = reference
                .named_cells(&domain.space().unnamed_set(self.point.loops.len()))
                .with_tuple(Dim::Out, &Id::new(&variables[reference.array].name));
            jscop_model::Access {
                kind,
                must: reference.reach == Reach::One,
                array: reference.array,
                relation: relation.with_tuple(Dim::In, &Id::new(&name)),
            }
        };
        let reads = self.reads.iter().map(|read| access(AccessKind::Read, read));
        let location = self.body.anchor.location();
        jscop_model::Statement {
            accesses: reads
                .chain(self.writes().map(|cell| access(AccessKind::Write, cell)))
                .collect(),
            is_copy: false,
            reduction: None,
            operations: Default::default(),
            guarded: Default::default(),
            repeated: Default::default(),
            line: location.as_ref().map(|location| location.line),
            file: location.map(|location| location.file),
            name,
            domain,
        }
    }
}

/// The model of statements that are sorted by rank, and their order.
pub(crate) fn to_model(
    statements: &[Statement],
    variables: &[Variable],
) -> (Vec<jscop_model::Statement>, Tree) {
    let model = |(index, statement): (usize, &Statement)| {
        statement.to_model(format!("S{index}"), variables)
    };
    let modelled = statements.iter().enumerate().map(model).collect_vec();
    let order = nest(statements, &modelled, &(0..statements.len()).collect_vec(), 0);
    (modelled, order)
}

fn nest(
    statements: &[Statement],
    modelled: &[jscop_model::Statement],
    members: &[usize],
    depth: usize,
) -> Tree {
    let loop_of = |index: &usize| statements[*index].point.loops.get(depth);
    let groups = members.chunk_by(|a, b| loop_of(a).is_some() && loop_of(a) == loop_of(b));
    Tree::sequence(groups.map(|group| {
        if loop_of(&group[0]).is_some() {
            return Tree::looping(None, nest(statements, modelled, group, depth + 1));
        }
        let space = modelled[group[0]].domain.space();
        let times = (0..depth).map(|depth| space.local().variable(Dim::Out, depth)).collect();
        Tree::Leaf(Leaf { statement: group[0], filter: space.universe(), times })
    }))
}
