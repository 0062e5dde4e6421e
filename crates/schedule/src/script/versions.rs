//! `when`, `processor` and `otherwise`: where a schedule runs, and what runs elsewhere.

use jscop_isl::{Parse, Set};
use jscop_model::Error;
use jscop_schema::{MAX_VERSIONS, Processor};

use super::draft::Draft;
use super::words::{Words, listed};
use crate::outcome::Outcome;

pub(super) fn when(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    let condition = words.rest("a condition")?;
    let parameters = draft.scop.context().space().parameter_names()?;
    let is_plain = !condition.contains(['{', '}', '[', ']']);
    let text = format!("[{}] -> {{ : {condition} }}", parameters.join(", "));
    let Some(when) = is_plain.then(|| Set::parse(&text)).transpose()?.and_then(Result::ok) else {
        let known = listed(parameters.iter().map(String::as_str));
        let cause = format!("this is no affine condition on the parameters ({known})");
        return Err(words.mistake_in_step(cause));
    };
    draft.when = Some(when);
    Ok(())
}

pub(super) fn processor(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    if !draft.is_original() || draft.scop.is_stock() {
        let cause = "this must be the first step of a version, and stock Polly's files have none";
        return Err(words.mistake_in_step(cause));
    }
    let name = words.word("a processor")?;
    let Some(named) = Processor::ALL.into_iter().find(|known| known.name() == name) else {
        let known = listed(Processor::ALL.into_iter().map(Processor::name));
        return Err(words.mistake(format!("there is no processor `{name}`; there are {known}")));
    };
    draft.processor = Some(named);
    Ok(())
}

/// The steps that follow start from the original again.
pub(super) fn otherwise(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    if draft.scop.is_stock() {
        return Err(words.mistake_in_step("stock Polly's files have no versions"));
    } else if draft.versions.len() >= MAX_VERSIONS {
        return Err(words.mistake_in_step(format!("this may stand at most {MAX_VERSIONS} times")));
    }
    let ended = Outcome { versions: Vec::new(), ..draft.outcome()? };
    if draft.processor.is_none() && ended.proposal.iter().all(|own| own.when.is_none()) {
        return Err(words.mistake_in_step("the steps before this need a `when` or a `processor`"));
    }
    draft.versions.push(ended);
    (draft.proposal, draft.nests, draft.when) = (draft.scop.unchanged(), None, None);
    (draft.steps, draft.notes, draft.processor) = Default::default();
    Ok(())
}
