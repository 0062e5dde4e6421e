//! `cut-borders`, `pivot`, `block`, `save-rows` and `solve`: from plain nests to other plain nests.

use itertools::Itertools;
use jscop_model::Error;

use crate::layout::arrangement::Arrangement;
use crate::nests::problem::Problem;
use crate::script::draft::Nests;
use crate::script::words::Words;

const MAX_BLOCK: u32 = 1 << 16;

pub(in crate::script) fn cut_borders(nests: &mut Nests, words: &mut Words) -> Result<(), Error> {
    let cause = "no subscript is clamped or wraps around, or the borders have too many pieces";
    reorder(nests, words, cause, |problem, _| Ok(problem.without_borders()?))
}

pub(in crate::script) fn pivot(nests: &mut Nests, words: &mut Words) -> Result<(), Error> {
    let cause = "the dependences do not let this loop stand so far out";
    reorder(nests, words, cause, |problem, words| {
        let (hot, outer) = one_loop(problem, words)?;
        let inner = words.loop_around(problem, hot)?;
        if inner <= outer {
            return Err(words.mistake("this loop must be inside the first"));
        }
        let sign = if words.takes("reversed") { -1 } else { 1 };
        Ok(problem.pivoted(hot, outer, inner, sign)?)
    })
}

pub(in crate::script) fn block(nests: &mut Nests, words: &mut Words) -> Result<(), Error> {
    let cause = "the steps of this loop work on no rows of their own, or there are too many parts";
    reorder(nests, words, cause, |problem, words| {
        let (hot, depth) = one_loop(problem, words)?;
        Ok(problem.in_blocks(hot, depth, words.number("a number of steps", 1..=MAX_BLOCK)?)?)
    })
}

pub(in crate::script) fn save_rows(nests: &mut Nests, words: &mut Words) -> Result<(), Error> {
    let cause = "this is no loop within a block whose steps overwrite rows that can be saved";
    reorder(nests, words, cause, |problem, words| {
        let (hot, depth) = one_loop(problem, words)?;
        Ok(if problem.may_copy { problem.with_saved_rows(hot, depth)? } else { None })
    })
}

pub(in crate::script) fn solve(nests: &mut Nests, words: &mut Words) -> Result<(), Error> {
    reorder(nests, words, "isl finds no order of plain nests", |problem, _| problem.solved())
}

fn one_loop(problem: &Problem, words: &mut Words) -> Result<(usize, usize), Error> {
    let (members, depth) = words.group_loop(problem)?;
    let member = members.into_iter().exactly_one();
    Ok((member.map_err(|_| words.mistake("name the loop by one statement"))?, depth))
}

/// `otherwise` is the cause if `step` gives nothing.
fn reorder(
    nests: &mut Nests,
    words: &mut Words,
    otherwise: &str,
    step: impl FnOnce(&Problem, &mut Words) -> Result<Option<Problem>, Error>,
) -> Result<(), Error> {
    if !matches!(&nests.arrangement, Arrangement::Open(members) if members.is_sorted()) {
        return Err(words.mistake_in_step("this must come before the steps that arrange the nests"));
    }
    let problem = step(&nests.problem, words)?.ok_or_else(|| words.mistake_in_step(otherwise))?;
    (nests.arrangement, nests.problem) = (Arrangement::whole(&problem), problem.into());
    Ok(())
}
