//! `tile`: strip-mines each of some nested loops, and gathers the loops over tiles outside.

use itertools::Itertools;
use jscop_model::{Error, Mark};

use crate::script::Draft;
use crate::script::words::{MAX_TILE, Words};
use crate::tree::Loop;

pub(in crate::script) fn tile(draft: &mut Draft, words: &mut Words) -> Result<(), Error> {
    let outermost = words.first_loop(&draft.proposal)?;
    let order = &mut draft.proposal.order;
    let mut current = outermost.clone();
    for done in 0.. {
        let size = words.number("a tile size", 1..=MAX_TILE)?;
        let (place, depth) = (outermost.depth + done, outermost.depth + 2 * done);
        // The named statement leads the way for as long as it has loops.
        let mut ways = [current.leaf].into_iter().chain(current.leaves.clone());
        current = ways
            .find_map(|leaf| Loop::around(order, leaf, depth))
            .ok_or_else(|| words.mistake("there are more sizes than nested loops"))?;
        current.strip_mine(order, size)?;
        // Threads take whole tiles; the other marks stay with the iterations.
        if current.mark == Some(Mark::Parallel) {
            current.set_mark(order, current.mark);
            current.at(order, depth + 1).set_mark(order, None);
        }
        current.permute(order, &[depth].into_iter().chain(place..depth).collect_vec());
        if !words.has_more() {
            break;
        }
    }
    Ok(())
}
