//! `unroll`, `unroll-and-jam`, `vectorize` and `parallel`: a mark on a loop.

use std::mem::discriminant;

use jscop_model::{Error, Mark};

use crate::script::Draft;
use crate::script::words::Words;
use crate::tree::Loop;

pub(in crate::script) fn unroll(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    mark(draft, words, |_, _, words| Ok(Mark::Unroll(copies(words)?)))
}

pub(in crate::script) fn jam(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    mark(draft, words, |_, _, words| Ok(Mark::Jam(copies(words)?)))
}

pub(in crate::script) fn vectorize(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    mark(draft, words, |draft, marked, words| {
        Ok(Mark::Vector(if words.has_more() {
            words.number("a number of lanes", 1..=Mark::MAX_LANES)?
        } else {
            native_lanes(draft, marked)
        }))
    })
}

pub(in crate::script) fn parallel(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    mark(draft, words, |_, _, _| Ok(Mark::Parallel))
}

fn copies(words: &mut Words) -> Result<u32, Error> {
    words.number("a number of copies", 1..=Mark::MAX_COPIES)
}

/// How many of the widest elements in the loop fill one register.
fn native_lanes(Draft { scop, proposal, processor, .. }: &Draft, marked: &Loop) -> u32 {
    let leaves = marked.leaves_in(&proposal.order).into_iter();
    let statements = leaves.map(|leaf| &proposal.statements[leaf.statement]);
    let widest = statements.map(|own| own.widest_element(&proposal.arrays)).max();
    scop.machine_on(*processor).lanes(widest.unwrap_or(1))
}

fn mark(
    draft: &mut Draft,
    words: &mut Words,
    read: impl Fn(&Draft, &Loop, &mut Words) -> Result<Mark, Error>,
) -> Result<(), Error> {
    let marked = words.first_loop(&draft.proposal)?;
    let new = read(draft, &marked, words)?;
    if let Some(old) = marked.mark.filter(|old| discriminant(old) != discriminant(&new)) {
        let cause = format!("the loop is marked `{old}`; tile it to have a loop for each mark");
        return Err(words.mistake_in_step(cause));
    }
    marked.set_mark(&mut draft.proposal.order, Some(new));
    Ok(())
}
