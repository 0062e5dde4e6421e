//! `reverse`, `skew` and `shift`: a loop's counter becomes another affine function.

use jscop_expr::Expr;
use jscop_isl::Result;
use jscop_model::{Error, Leaf};

use crate::script::Draft;
use crate::script::words::Words;
use crate::tree::{Loop, counter};

const MAX_FACTOR: i128 = 1 << 16;

pub(in crate::script) fn reverse(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    let reversed = words.first_loop(&draft.proposal)?;
    retime(draft, &reversed, |_, time| Ok(-time))
}

/// The inner counter gains a multiple of the outer one.
pub(in crate::script) fn skew(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    let [outer, inner] = words.nested_loops(&draft.proposal)?;
    let factor =
        if words.has_more() { words.number("a factor", -MAX_FACTOR..=MAX_FACTOR)? } else { 1 };
    retime(draft, &inner, |leaf, time| Ok(time + counter(leaf, outer.depth)? * factor))
}

/// Only the statement that names the loop moves, or a fused loop could never be aligned.
pub(in crate::script) fn shift(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    let shifted = words.first_loop(&draft.proposal)?;
    let amount = words.amount("an amount", &draft.proposal)?;
    let named = draft.proposal.order.leaves()[shifted.leaf].statement;
    retime(draft, &shifted, |leaf, time| {
        Ok(if leaf.statement == named { time + &amount } else { time })
    })
}

fn retime(
    draft: &mut Draft,
    changed: &Loop,
    new: impl Fn(&Leaf, Expr) -> Result<Expr>,
) -> Result<(), Error> {
    for leaf in changed.node(&mut draft.proposal.order).leaves_mut() {
        let time = new(leaf, counter(leaf, changed.depth)?)?;
        leaf.times[changed.depth] = time.to_function(&leaf.filter.space());
    }
    Ok(())
}
