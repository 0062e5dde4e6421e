//! `fuse`: two loops of the same depth become one, and so do the loops around them.

use jscop_model::{Error, Tree};

use crate::script::Draft;
use crate::script::words::Words;
use crate::tree::{Loop, tidy};

pub(in crate::script) fn fuse(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    let first = words.first_loop(&draft.proposal)?;
    let is_other = |other: &Loop| other.depth == first.depth && other.leaves != first.leaves;
    let second = words.second_loop(
        &draft.proposal,
        is_other,
        "this must be another loop of the same depth",
    )?;
    let (earlier, mut later) = (first.leaf.min(second.leaf), first.leaf.max(second.leaf));
    let order = &mut draft.proposal.order;
    for depth in 0..=first.depth {
        let [kept, joined] = [earlier, later]
            .map(|leaf| Loop::around(order, leaf, depth).expect("both leaves are that deep"));
        if kept.leaves != joined.leaves {
            join(order, &kept, &joined).map_err(|cause| words.mistake(cause))?;
            later -= joined.leaves.start - kept.leaves.end;
        }
    }
    Ok(())
}

/// The later loop moves up to the earlier one, past whatever stands between them.
fn join(order: &mut Tree, kept: &Loop, joined: &Loop) -> Result<(), String> {
    if let (Some(one), Some(other)) = (kept.mark, joined.mark)
        && one != other
    {
        return Err(format!("one loop is marked `{one}`, and the other `{other}`"));
    }
    let paths = [kept.path(order), joined.path(order)];
    let apart = || "private storage stands between the loops; fuse them first".to_owned();
    let [Some((into, parent)), Some((from, other_parent))] =
        paths.each_ref().map(|path| path.split_last())
    else {
        return Err(apart());
    };
    let (true, Tree::Sequence(siblings) | Tree::Unordered(siblings)) =
        (parent == other_parent, order.descendant(parent))
    else {
        return Err(apart());
    };
    let later = siblings.remove(*from);
    let bodies = siblings[*into].children().iter().chain(later.children()).cloned();
    siblings[*into] = Tree::looping(kept.mark.or(joined.mark), Tree::sequence(bodies));
    tidy(order);
    Ok(())
}
