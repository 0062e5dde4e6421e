//! Branches on data that only choose between values.
//!
//! If the code on each side is harmless on any operands, all of it can run in every iteration, and
//! the phis where the sides meet become selects. That adds no load and no store.

use itertools::Itertools;
use jscop_llvm::Block;

use crate::chains::Chain;
use crate::invariants::is_pure;

const MAX_BLOCKS: usize = 16;

/// A tree of branches whose leaves all lead to one block.
pub(crate) struct Choice {
    /// The first is the root.
    pub blocks: Vec<Block>,
    pub join: Block,
}

pub(crate) fn rooted_at(chain: &Chain, root: Block) -> Option<Choice> {
    let (mut blocks, mut ends, mut next) = (vec![root], Vec::new(), 0);
    while let Some(&block) = blocks.get(next) {
        if next == MAX_BLOCKS || chain.graph.is_size_guard(block) {
            return None;
        }
        for side in block.successors() {
            if !chain.has(side) || chain.loops(side) != chain.loops(root) {
                return None;
            } else if chain.graph.predecessors(side).len() > 1 {
                ends.push(side);
            } else if side.instructions().all(|step| step == side.terminator() || is_pure(step)) {
                blocks.push(side);
            } else {
                return None;
            }
        }
        next += 1;
    }
    let join = *ends.iter().all_equal_value().ok()?;
    let is_closed = chain.graph.predecessors(join).len() == ends.len();
    (is_closed && chain.loop_headed_by(join).is_none()).then_some(Choice { blocks, join })
}
