//! `auto`: the built-in optimizer finishes from the order so far.

use jscop_model::{Error, Tree};

use super::words::Words;
use super::{Draft, finish};
use crate::{tune_order, tuned};

pub(super) fn auto(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    words.end()?;
    let Draft { scop, dependences, force, .. } = *draft;
    let outcome = if draft.is_original {
        Some(tuned(scop, dependences, force)?)
    } else if is_unmarked(&draft.proposal.order) {
        let outcome = tune_order(scop, dependences, &draft.proposal.order, force)?;
        Some(outcome).filter(|outcome| outcome.proposal.is_some())
    } else {
        None
    };
    let Some(outcome) = outcome else { return finish::finish(draft) };
    draft.notes.extend(outcome.notes);
    if let Some(proposal) = outcome.proposal {
        draft.proposal = proposal;
    }
    Ok(())
}

/// Whether the tree says nothing but an order.
pub fn is_unmarked(tree: &Tree) -> bool {
    !matches!(tree, Tree::Private { .. } | Tree::Loop { mark: Some(_), .. })
        && tree.children().iter().all(is_unmarked)
}
