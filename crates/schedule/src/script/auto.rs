//! `auto`: the default scheduler finishes from the steps so far.

use jscop_model::Error;

use super::draft::{Draft, Nests};
use super::inner_nests;
use super::words::Words;
use crate::outcome::Outcome;
use crate::search::{finish, tuned};
use crate::threads::with_threads;

pub(super) fn auto(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    words.end()?;
    let Draft { scop, dependences, wishes, parallel, .. } = *draft;
    let mut outcome = if draft.is_original() {
        tuned(scop, dependences, wishes)?
    } else if let Some(Nests { source, start, problem, arrangement }) = draft.nests()?.cloned() {
        draft.nests = None;
        draft.steps.truncate(start);
        finish(&source, &problem, &arrangement, wishes)?
    } else {
        inner_nests::finish(draft)?
    };
    if parallel {
        outcome = with_threads(scop, outcome, wishes.force)?;
    }
    let Outcome { proposal, notes, steps, versions, .. } = outcome;
    draft.notes.extend(notes);
    draft.steps.extend(steps.unwrap_or_else(|| vec!["auto".into()]));
    draft.automatic = versions;
    if let Some(proposal) = proposal {
        draft.proposal = proposal;
    }
    Ok(())
}
