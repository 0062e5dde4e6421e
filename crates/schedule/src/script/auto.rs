//! `auto`: the built-in optimizer finishes from the order so far.

use jscop_model::{Error, Tree};

use super::words::Words;
use super::{Draft, finish};
use crate::outcome::Outcome;
use crate::threads::with_threads;
use crate::tuned::tune_order;
use crate::tuned::tuned;

pub(super) fn auto(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    words.end()?;
    let Draft { scop, dependences, force, parallel, .. } = *draft;
    let mut outcome =
        if draft.is_original { tuned(scop, dependences, force)? } else { go_on(draft)? };
    if parallel {
        outcome = with_threads(scop, outcome, force)?;
    }
    draft.notes.extend(outcome.notes);
    if let Some(proposal) = outcome.proposal {
        draft.proposal = proposal;
    }
    Ok(())
}

fn go_on(draft: &Draft) -> Result<Outcome, Error> {
    if is_unmarked(&draft.proposal.order) {
        let outcome =
            tune_order(draft.scop, draft.dependences, &draft.proposal.order, draft.force)?;
        if outcome.proposal.is_some() {
            return Ok(outcome);
        }
    }
    finish::finish(draft)
}

/// Whether the tree says nothing but an order.
pub fn is_unmarked(tree: &Tree) -> bool {
    !matches!(tree, Tree::Private { .. } | Tree::Loop { mark: Some(_), .. })
        && tree.children().iter().all(is_unmarked)
}
