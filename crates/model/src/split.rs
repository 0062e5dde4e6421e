//! Cuts statements into parts, which a proposal can then give different accesses.

use std::rc::Rc;

use itertools::Itertools;
use jscop_isl::{Dim, Id, Result, Set};

use crate::execution::Index;
use crate::{Access, AccessId, Dependence, Proposal, Scop, Statement, Tree};

/// Some instances of a statement.
#[derive(Clone, Debug)]
pub struct Part {
    /// The statement's position.
    pub whole: usize,
    /// Under the statement's own name, this is what the statement keeps. Under any other, it is a
    /// new statement.
    pub domain: Set,
}

/// The same program in more statements: the old ones at their positions, then the new ones.
pub struct Split {
    pub scop: Scop,
    /// For each statement, the position of the one that it comes from.
    pub wholes: Vec<usize>,
}

impl Statement {
    fn with_domain(&self, domain: &Set) -> Self {
        let name = domain.tuple_name().unwrap_or_default();
        let renamed = |access: &Access| {
            let relation = access.relation.with_tuple(Dim::In, &Id::new(&name));
            // A part may lie within one piece of a subscript.
            let has_pieces = relation.wrap().disjuncts().is_ok_and(|count| count > 1);
            let simpler = has_pieces.then(|| relation.gist_domain(domain).coalesce());
            let simpler = simpler.filter(|simpler| simpler.is_single_valued() == Ok(true));
            Access { relation: simpler.unwrap_or(relation), ..access.clone() }
        };
        let accesses = self.accesses.iter().map(renamed).collect();
        Self { name, domain: domain.clone(), accesses, ..self.clone() }
    }
}

impl Scop {
    /// It is the same program only if a statement's parts hold each of its instances once.
    pub fn split(&self, parts: &[Part]) -> Split {
        let mut statements = self.statements.clone();
        let mut wholes = (0..statements.len()).collect_vec();
        for Part { whole, domain } in parts {
            let part = self.statements[*whole].with_domain(domain);
            if part.name == statements[*whole].name {
                statements[*whole] = part;
            } else {
                statements.push(part);
                wholes.push(*whole);
            }
        }
        let order = with_parts(&self.order, &statements, &wholes);
        Split { scop: self.running(Proposal { statements, order, ..self.unchanged() }), wholes }
    }

    /// What a proposal does, taken on trust as a program to reschedule further.
    pub fn running(&self, Proposal { arrays, statements, order, .. }: Proposal) -> Self {
        let index = Rc::new(Index::new(&statements, &order));
        Self { index, arrays, statements, order, ..self.clone() }
    }
}

fn with_parts(tree: &Tree, statements: &[Statement], wholes: &[usize]) -> Tree {
    let inside = |tree: &Tree| with_parts(tree, statements, wholes);
    match tree {
        Tree::Leaf(leaf) => {
            let part = |statement: usize| {
                Tree::Leaf(leaf.renamed(statement, &Id::new(&statements[statement].name)))
            };
            Tree::sequence(wholes.iter().positions(|whole| *whole == leaf.statement).map(part))
        }
        Tree::Loop { mark, body } => Tree::looping(*mark, inside(body)),
        Tree::Sequence(children) => Tree::sequence(children.iter().map(inside)),
        Tree::Unordered(children) => Tree::Unordered(children.iter().map(inside).collect()),
        Tree::Private { arrays, body } => {
            Tree::Private { arrays: arrays.clone(), body: Box::new(inside(body)) }
        }
    }
}

impl Split {
    /// The dependences between the parts, from those between the wholes.
    pub fn dependences(&self, known: &[Dependence]) -> Result<Vec<Dependence>> {
        let parts = |id: AccessId| {
            let positions = self.wholes.iter().positions(move |whole| *whole == id.statement);
            positions.map(move |statement| AccessId { statement, ..id })
        };
        let mut found = Vec::new();
        for dependence in known {
            if parts(dependence.source).count() + parts(dependence.sink).count() == 2 {
                found.push(dependence.clone());
                continue;
            }
            for source in parts(dependence.source) {
                let from = &self.scop.statements[source.statement];
                let leaving = dependence
                    .pairs
                    .with_tuple(Dim::In, &Id::new(&from.name))
                    .intersect_domain(&from.domain);
                for sink in parts(dependence.sink) {
                    let to = &self.scop.statements[sink.statement];
                    let pairs = leaving
                        .with_tuple(Dim::Out, &Id::new(&to.name))
                        .intersect_range(&to.domain);
                    if !pairs.is_empty()? {
                        found.push(Dependence { source, sink, pairs, ..*dependence });
                    }
                }
            }
        }
        Ok(found)
    }
}
