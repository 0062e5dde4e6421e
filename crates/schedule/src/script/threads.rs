//! Steps that put a new loop for threads around a nest.
//!
//! `threads` takes strips of a loop of the nest, and `chunks` does the same for one that sums:
//!
//! ```text
//! for i, j: y[j] += a[i][j]    =>    total[..] = y[..]
//!                                    for i, in chunks that each have a copy of total
//!                                      for j: total[j] += a[i][j]
//!                                    y[..] = total[..]
//! ```
//!
//! `wavefront` cuts two loops into pieces, of which those on one diagonal are independent:
//!
//! ```text
//! for i, j: f(i, j)    =>    for d
//!                              for each r on threads, with c = d - r
//!                                for i in strip r, j in strip c: f(i, j)
//! ```

use jscop_model::{Error, Tree};

use super::draft::Draft;
use super::words::{MAX_TILE, Words};
use crate::threads::Place;
use crate::threads::apply::apply;
use crate::threads::choose::{Along, Pick, Strips, Wave};
use crate::threads::totals::Total;
use crate::tree::Loop;

const MAX_SLOPE: u32 = 1 << 10;

pub(super) fn threads(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    let outer = words.first_loop(&draft.proposal)?;
    let across = strips_within(draft, words, &outer)?;
    finish(draft, words, &outer, across, None, Vec::new())
}

pub(super) fn chunks(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    let outer = words.first_loop(&draft.proposal)?;
    let across = strips_within(draft, words, &outer)?;
    let (place, mut totals) = (Place::of(&draft.proposal.order, &outer), Vec::new());
    while totals.is_empty() || words.is_next("sum") {
        words.expect("sum")?;
        let array = words.array(&draft.proposal)?;
        let cause = "the loop does other things to this array than updates that may be reordered";
        let own = Total::all(draft.scop, &draft.proposal, &place, array)?;
        totals.extend(own.ok_or_else(|| words.mistake(cause))?);
    }
    finish(draft, words, &outer, across, None, totals)
}

pub(super) fn wavefront(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    let outer = words.first_loop(&draft.proposal)?;
    let across = Strips { depth: outer.depth, size: size(words)? };
    let along = if words.takes("columns") {
        let leaves = outer.leaves_in(&draft.proposal.order);
        let cause = "each statement must write one cell of a table";
        Along::cells(&draft.proposal, &leaves, size(words)?)?
            .ok_or_else(|| words.mistake_in_step(cause))?
    } else {
        let columns = strips_within(draft, words, &outer)?;
        let body = &outer.node(&mut draft.proposal.order).children()[0];
        if columns.depth != outer.depth + 1 || !matches!(body, Tree::Loop { .. }) {
            return Err(words.mistake_in_step("the second loop must be directly inside the first"));
        }
        Along::Loop(columns)
    };
    let slope = if words.takes("slope") { words.number("a slope", 1..=MAX_SLOPE)? } else { 1 };
    finish(draft, words, &outer, across, Some(Wave { slope, along }), Vec::new())
}

fn size(words: &mut Words) -> Result<u32, Error> {
    words.number("a number of iterations", 1..=MAX_TILE)
}

fn strips_within(draft: &Draft, words: &mut Words, outer: &Loop) -> Result<Strips, Error> {
    let fits = |inner: &Loop| inner.leaves == outer.leaves && inner.depth >= outer.depth;
    let cause = "this must be the first loop, or one inside it with nothing beside it";
    let inner = words.second_loop(&draft.proposal, fits, cause)?;
    Ok(Strips { depth: inner.depth, size: size(words)? })
}

fn finish(
    draft: &mut Draft,
    words: &mut Words,
    outer: &Loop,
    across: Strips,
    wave: Option<Wave>,
    totals: Vec<Total>,
) -> Result<(), Error> {
    if draft.scop.is_stock() {
        return Err(words.mistake_in_step("stock Polly's files hold no marks"));
    }
    let mut private = Vec::new();
    while words.takes("private") {
        private.push(words.array(&draft.proposal)?);
    }
    let place = Place::of(&draft.proposal.order, outer);
    let pick = Pick { place, across, wave, private, totals, cycles: 0.0 };
    draft.notes.push(apply(draft.scop, &mut draft.proposal, &pick)?);
    Ok(())
}
