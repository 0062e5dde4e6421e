//! `distribute`: the parts of a loop's body get loops of their own.

use jscop_model::Error;

use crate::script::Draft;
use crate::script::words::Words;

/// With no statements named, each part of the first sequence inside the loop gets its own.
pub(in crate::script) fn distribute(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    let whole = words.first_loop(&draft.proposal)?;
    if whole.leaves.len() == 1 {
        return Err(words.mistake("the loop holds only one statement"));
    }
    let mut starts = Vec::new();
    while words.has_more() {
        let statement = words.statement(&draft.proposal)?;
        let leaves = whole.leaves_in(&draft.proposal.order);
        let Some(position) = leaves.iter().position(|leaf| leaf.statement == statement) else {
            return Err(words.mistake("this statement is not in the loop"));
        };
        starts.push(whole.leaves.start + position);
    }
    if starts.is_empty() {
        let mut node = &*whole.node(&mut draft.proposal.order);
        while let [only] = node.children() {
            node = only;
        }
        starts.extend(node.children().iter().scan(whole.leaves.start, |end, child| {
            *end += child.leaves().len();
            Some(*end)
        }));
    }
    whole.cut(&mut draft.proposal.order, starts);
    Ok(())
}
