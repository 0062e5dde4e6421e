//! Marks loops of a finished proposal, or of the original, to run on threads.
//!
//! `sizes` tells how much work each loop has, `conflicts` what it carries, `choose` where threads
//! gain most, and `apply` changes the tree, with `totals` for the sums that are split.
//! The choice is made for large sizes: whether a marked
//! loop does start threads, or leaves them to a marked loop inside it, is decided at run time.

mod apply;
mod choose;
mod conflicts;
mod sizes;
mod totals;

use jscop_isl::attempt;
use jscop_model::{Error, Mark, Proposal, Scop, Tree};

use crate::outcome::Outcome;
use choose::Chooser;
use sizes::Sizes;

/// With `force`, a loop is marked however little work it has.
pub fn with_threads(scop: &Scop, outcome: Outcome, force: bool) -> Result<Outcome, Error> {
    let Outcome { proposal, mut notes } = outcome;
    let is_marked = proposal.as_ref().is_some_and(|proposal| has_threads(&proposal.order));
    // Stock Polly's flat maps cannot hold a mark.
    if scop.is_stock() || is_marked {
        return Ok(Outcome { proposal, notes });
    }
    match attempt(|| mark(scop, proposal.as_ref(), force))?.flatten() {
        Some((marked, new_notes)) => {
            let earlier = if proposal.is_some() { notes } else { Vec::new() };
            Ok(Outcome { proposal: Some(marked), notes: [new_notes, earlier].concat() })
        }
        None => {
            notes.push("no loop has independent iterations with enough work for threads".into());
            Ok(Outcome { proposal, notes })
        }
    }
}

fn has_threads(tree: &Tree) -> bool {
    choose::mark_of(tree).is_some_and(Mark::is_for_threads)
        || tree.children().iter().any(has_threads)
}

fn mark(
    scop: &Scop,
    given: Option<&Proposal>,
    force: bool,
) -> jscop_isl::Result<Option<(Proposal, Vec<String>)>> {
    let mut proposal = given.cloned().unwrap_or_else(|| scop.unchanged());
    let sizes = Sizes::new(scop, &proposal)?;
    let picks = Chooser::new(scop, &proposal, &sizes, force).picks()?;
    let Some(main) = picks.iter().max_by(|a, b| a.cycles.total_cmp(&b.cycles)) else {
        return Ok(None);
    };
    if given.is_none() && !force {
        proposal.when = sizes.enough_for_threads(scop, &proposal, &main.place)?;
    }
    // Inner loops come first, so each place is still where it was.
    let notes = picks.iter().map(|pick| apply::apply(scop, &mut proposal, pick));
    let mut notes = notes.collect::<jscop_isl::Result<Vec<_>>>()?;
    notes.reverse();
    Ok(Some((proposal, notes)))
}

/// Where a node is in the tree.
#[derive(Clone, Default)]
struct Place {
    /// The child taken at each node on the way.
    path: Vec<usize>,
    /// Those of the loops around the node.
    marks: Vec<Option<Mark>>,
    /// The position of its first leaf among all.
    first_leaf: usize,
}

impl Place {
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
