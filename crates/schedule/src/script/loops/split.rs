//! `split`: one loop for the iterations before a point, and one for the rest.

use jscop_expr::Cond;
use jscop_model::{Error, Tree};

use crate::script::Draft;
use crate::script::words::Words;
use crate::tree::counter;

/// Each split doubles what is inside, and no budget counts that.
const MAX_LEAVES: usize = 1 << 10;

pub(in crate::script) fn split(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    let whole = words.first_loop(&draft.proposal)?;
    let point = words.amount("a point", &draft.proposal)?;
    if draft.proposal.order.leaves().len() + whole.leaves.len()
        > draft.proposal.statements.len() + MAX_LEAVES
    {
        return Err(words.mistake_in_step(format!("this makes over {MAX_LEAVES} pieces")));
    }
    let node = whole.node(&mut draft.proposal.order);
    let (mut early, mut late) = (node.clone(), node.clone());
    for (early, late) in early.leaves_mut().into_iter().zip(late.leaves_mut()) {
        let is_early = Cond::less(counter(early, whole.depth)?, &point);
        let before = is_early.to_set(&early.filter.space());
        early.filter = early.filter.intersect(&before);
        late.filter = late.filter.subtract(&before);
    }
    *node = Tree::sequence([early, late]);
    Ok(())
}
