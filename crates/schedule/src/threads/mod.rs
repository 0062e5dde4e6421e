//! Marks loops of a finished proposal, or of the original, to run on threads.
//!
//! `sizes` tells how much work each loop has, `conflicts` what it carries, `choose` where threads
//! gain most, and `apply` changes the tree, with `totals` for the sums that are split.
//! The choice is made for large sizes: whether a marked
//! loop does start threads, or leaves them to a marked loop inside it, is decided at run time.

pub(crate) mod apply;
pub(crate) mod choose;
mod conflicts;
mod sizes;
pub(crate) mod totals;

use jscop_isl::attempt;
use jscop_model::{Error, Mark, Scop, Tree};

use crate::outcome::Outcome;
use crate::tree::Loop;
use choose::Chooser;
use sizes::Sizes;

/// With `force`, a loop is marked however little work it has.
pub fn with_threads(scop: &Scop, outcome: Outcome, force: bool) -> Result<Outcome, Error> {
    let versions = outcome.versions.iter().map(|own| with_threads(scop, own.clone(), force));
    let mut outcome = Outcome { versions: versions.collect::<Result<_, _>>()?, ..outcome };
    let is_marked = outcome.proposal.as_ref().is_some_and(|proposal| has_threads(&proposal.order));
    // Stock Polly's flat maps cannot hold a mark.
    if scop.is_stock() || is_marked {
        return Ok(outcome);
    }
    Ok(attempt(|| mark(scop, &outcome, force))?.flatten().unwrap_or_else(|| {
        outcome
            .notes
            .push("no loop has independent iterations with enough work for threads".into());
        outcome
    }))
}

fn has_threads(tree: &Tree) -> bool {
    choose::mark_of(tree).is_some_and(Mark::is_for_threads)
        || tree.children().iter().any(has_threads)
}

fn mark(scop: &Scop, given: &Outcome, force: bool) -> jscop_isl::Result<Option<Outcome>> {
    let mut proposal = given.proposal.clone().unwrap_or_else(|| scop.unchanged());
    let sizes = Sizes::new(scop, &proposal)?;
    let picks = Chooser::new(scop, &proposal, &sizes, force).picks()?;
    let Some(main) = picks.iter().max_by(|a, b| a.cycles.total_cmp(&b.cycles)) else {
        return Ok(None);
    };
    let mut outcome = given.clone();
    let mut when = None;
    if given.proposal.is_none() {
        outcome.notes.clear();
        when = sizes.enough_for_threads(scop, &proposal, &main.place)?.filter(|_| !force);
    }
    // Inner loops come first, so each place is still where it was.
    for pick in &picks {
        outcome.steps.iter_mut().for_each(|steps| steps.push(apply::step(&proposal, pick)));
        outcome.notes.insert(0, apply::apply(scop, &mut proposal, pick)?);
    }
    outcome.proposal = Some(proposal);
    when.map(|when| outcome.restrict(when)).transpose()?;
    Ok(Some(outcome))
}

/// Where a node is in the tree.
#[derive(Clone, Default)]
pub(crate) struct Place {
    /// The child taken at each node on the way.
    path: Vec<usize>,
    /// Those of the loops around the node.
    marks: Vec<Option<Mark>>,
    /// The position of its first leaf among all.
    first_leaf: usize,
}

impl Place {
    pub fn of(order: &Tree, named: &Loop) -> Self {
        let outer = Loop::chain(order, named.leaf).into_iter().take(named.depth);
        let marks = outer.map(|own| own.mark).collect();
        Self { path: named.path(order), marks, first_leaf: named.leaves.start }
    }

    fn depth(&self) -> usize {
        self.marks.len()
    }

    fn node<'a>(&self, root: &'a Tree) -> &'a Tree {
        self.path.iter().fold(root, |node, position| &node.children()[*position])
    }

    /// `node` is the one that is here.
    fn children<'a>(&self, node: &'a Tree) -> Vec<(Self, &'a Tree)> {
        let mut next = self.clone();
        if let Tree::Loop { mark, .. } = node {
            next.marks.push(*mark);
        }
        let place = |(position, child): (usize, &'a Tree)| {
            let own = Self { path: [&self.path[..], &[position]].concat(), ..next.clone() };
            next.first_leaf += child.leaves().len();
            (own, child)
        };
        node.children().iter().enumerate().map(place).collect()
    }
}

/// How many iterations of a loop run together.
fn group_size(mark: Option<Mark>) -> u32 {
    match mark {
        Some(Mark::Vector(count) | Mark::Jam(count)) => count,
        _ => 1,
    }
}

/// The counter of a loop over strips of `size` iterations.
fn strips(time: &jscop_isl::PwAff, size: u32) -> jscop_isl::PwAff {
    if size == 1 { time.clone() } else { jscop_model::Point::split(time, size).0 }
}
