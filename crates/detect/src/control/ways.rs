//! The edges that a region follows, and the blocks that they lead through.

use std::collections::HashSet;

use itertools::Itertools;
use jscop_llvm::{Block, Loop};

use crate::control::graph::Graph;

/// Between the exits of the last nest and the block where they meet.
const MAX_TAIL: usize = 8;

/// Where a region sees its branches otherwise than the graph does.
#[derive(Clone, Default)]
pub(crate) struct Ways {
    /// The biased branches that are taken as ordinary branches.
    pub distrusted: Vec<Block>,
    /// The edges that branches on data are assumed always to take.
    pub assumed: Vec<(Block, Block)>,
}

impl Ways {
    pub fn assumed_from(&self, block: Block) -> Option<Block> {
        self.assumed.iter().find(|(from, _)| *from == block).map(|(_, to)| *to)
    }
}

/// A biased branch only goes its usual way, unless it is distrusted.
pub(crate) fn successors(graph: &Graph, block: Block, ways: &Ways) -> Vec<Block> {
    let all = match ways.assumed_from(block) {
        Some(to) => vec![to],
        None if ways.distrusted.contains(&block) => block.successors(),
        None => graph.usual_successors(block),
    };
    all.into_iter().unique().collect()
}

pub(crate) fn blocks_of(graph: &Graph, nest: Loop, ways: &Ways) -> Vec<Block> {
    let (mut blocks, mut seen, mut next) = (vec![nest.header()], HashSet::from([nest.header()]), 0);
    while let Some(&block) = blocks.get(next) {
        let is_new = |block: &Block| graph.contains(nest, *block) && seen.insert(*block);
        blocks.extend(successors(graph, block, ways).into_iter().filter(is_new));
        next += 1;
    }
    blocks
}

/// Adds the blocks that lead from the nest's exits to the one where they meet, and gives that.
pub(crate) fn close(
    graph: &Graph,
    nest: Loop,
    blocks: &mut Vec<Block>,
    ways: &Ways,
) -> Option<Block> {
    let targets = blocks.iter().flat_map(|block| successors(graph, *block, ways));
    let mut ends = targets.filter(|to| !graph.contains(nest, *to)).unique().collect_vec();
    for _ in 0..MAX_TAIL {
        let earliest = ends.swap_remove(ends.iter().position_min_by_key(|end| graph.rank(**end))?);
        if ends.is_empty() {
            return Some(earliest);
        }
        let following = successors(graph, earliest, ways);
        if graph.function.loop_of(earliest) != nest.parent()
            || following.is_empty()
            || following.iter().any(|next| graph.rank(*next) <= graph.rank(earliest))
        {
            return None;
        }
        blocks.push(earliest);
        ends = ends.into_iter().chain(following).unique().collect();
    }
    None
}

/// The one way from a nest's exit to the next one's header.
pub(crate) fn blocks_between(graph: &Graph, earlier: Loop, later: Loop) -> Option<Vec<Block>> {
    let (mut blocks, mut block) = (Vec::new(), graph.exit(earlier)?);
    while block != later.header() {
        let [next] = graph.usual_successors(block)[..] else { return None };
        if graph.function.loop_of(block) != later.parent() || graph.rank(next) <= graph.rank(block)
        {
            return None;
        }
        blocks.push(std::mem::replace(&mut block, next));
    }
    Some(blocks)
}
