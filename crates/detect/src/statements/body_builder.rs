//! One statement's operations and accesses while they are collected.

use std::collections::HashMap;

use jscop_llvm::{Block, Function, Value};

use crate::types::body::{Body, Term};
use crate::types::cells::{ProgramPoint, Reference};
use crate::types::statement::Statement;

/// The term that says whether something happens; `None` if it always does.
pub(crate) type Predicate = Option<usize>;

pub(crate) struct BodyBuilder {
    function: Function,
    pub point: ProgramPoint,
    pub reads: Vec<Reference>,
    pub terms: Vec<Term>,
    pub known: HashMap<Value, usize>,
    /// Whether a block runs, given that another does.
    pub predicates: HashMap<(Block, Option<Block>), Predicate>,
    pub visits: usize,
    /// Whether equal terms may have different values from here on, as they do in a loop.
    pub is_sequential: bool,
}

impl BodyBuilder {
    pub fn new(function: Function, point: ProgramPoint) -> Self {
        let (reads, terms, known, predicates) = Default::default();
        Self { function, point, reads, terms, known, predicates, visits: 0, is_sequential: false }
    }

    pub fn push(&mut self, term: Term) -> usize {
        let same = self.terms.iter().position(|known| *known == term);
        same.filter(|_| !self.is_sequential).unwrap_or_else(|| {
            self.terms.push(term);
            self.terms.len() - 1
        })
    }

    pub fn push_if(&mut self, predicate: Predicate, term: Term) -> usize {
        self.push(match predicate {
            Some(predicate) => Term::If { guard: predicate, term: Box::new(term) },
            None => term,
        })
    }

    /// The position of the access that reads the cell.
    pub fn access(&mut self, cell: Reference) -> usize {
        self.reads.iter().position(|known| *known == cell).unwrap_or_else(|| {
            self.reads.push(cell);
            self.reads.len() - 1
        })
    }

    pub fn bit(&mut self, value: bool) -> usize {
        self.push(Term::Outside(self.function.integer(1).constant(value.into())))
    }

    pub fn as_term(&mut self, predicate: Predicate) -> usize {
        predicate.unwrap_or_else(|| self.bit(true))
    }

    /// `then` may be poison where `first` is false.
    pub fn both(&mut self, first: Predicate, then: Predicate) -> Predicate {
        let (Some(first), Some(then)) = (first, then) else { return first.or(then) };
        let no = self.bit(false);
        Some(self.push(Term::Select([first, then, no])))
    }

    pub fn any(&mut self, predicates: Vec<Predicate>) -> Predicate {
        let terms = predicates.into_iter().collect::<Option<Vec<_>>>()?;
        let either = terms.into_iter().reduce(|a, b| {
            let yes = self.bit(true);
            self.push(Term::Select([a, yes, b]))
        });
        Some(either.unwrap_or_else(|| self.bit(false)))
    }

    pub fn not(&mut self, predicate: Predicate) -> Predicate {
        let (term, no, yes) = (self.as_term(predicate), self.bit(false), self.bit(true));
        Some(self.push(Term::Select([term, no, yes])))
    }

    /// Whether the branch at the end of `from`, which looks at the term `tested`, goes to `to`.
    pub fn goes(&mut self, from: Block, to: Block, tested: usize) -> Predicate {
        let is_first = from.successors()[0] == to;
        let Some((_, cases)) = from.cases() else {
            return if is_first { Some(tested) } else { self.not(Some(tested)) };
        };
        let matches = cases.into_iter().filter(|(_, target)| (*target == to) != is_first);
        let matches = matches.map(|(case, _)| {
            let case = self.push(Term::Outside(case));
            Some(self.push(Term::Equal([tested, case])))
        });
        let matches = matches.collect();
        let any = self.any(matches);
        if is_first { self.not(any) } else { any }
    }

    /// The value of the first arm whose predicate holds, or else of the last.
    pub fn select(&mut self, arms: Vec<(Predicate, usize)>) -> usize {
        let mut arms = arms.into_iter().rev();
        let (_, last) = arms.next().expect("a phi has a value");
        arms.fold(last, |otherwise, (taken, then)| {
            taken.map_or(then, |taken| self.push(Term::Select([taken, then, otherwise])))
        })
    }

    /// The statement that gives `cell` the term `value`.
    pub fn assign(
        mut self,
        cell: Reference,
        value: usize,
        predicate: Predicate,
        anchor: Value,
    ) -> Statement {
        if predicate.is_some() || value + 1 != self.terms.len() {
            self.push_if(predicate, Term::Write { access: self.reads.len(), value });
        }
        self.finish(Vec::new(), cell, anchor)
    }

    pub fn finish(self, side_writes: Vec<Reference>, write: Reference, anchor: Value) -> Statement {
        let body = Body { terms: self.terms, anchor, is_reduction: false };
        Statement { point: self.point, reads: self.reads, side_writes, write, body }
    }
}
