//! The candidates for regions: runs of sibling loop nests that follow one another.

use std::collections::HashSet;

use jscop_llvm::{Block, Loop, Opcode, Value};

use crate::control::graph::Graph;
use crate::control::ways::{Ways, blocks_between, blocks_of};
use crate::ir::instructions::base_of;

/// Dependence analysis grows with the square of a SCoP's length.
const MAX_NESTS: usize = 8;

/// Runs of the loops directly inside `parent`. Nests that share no array stay apart.
pub(crate) fn find(graph: &Graph, parent: Option<Loop>) -> Vec<Vec<Loop>> {
    let mut runs: Vec<(Vec<Loop>, HashSet<Value>)> = Vec::new();
    for nest in graph.children(parent).filter(|nest| graph.is_usual(nest.header())) {
        let (mut run, mut used) = (vec![nest], arrays_of(graph, nest));
        // A nest may tie together several that had nothing in common.
        while let Some((earlier, theirs)) = runs.pop_if(|(earlier, theirs)| {
            earlier.len() + run.len() <= MAX_NESTS
                && !theirs.is_disjoint(&used)
                && earlier.last().is_some_and(|last| blocks_between(graph, *last, run[0]).is_some())
        }) {
            run.splice(0..0, earlier);
            used.extend(theirs);
        }
        runs.push((run, used));
    }
    runs.into_iter().map(|(run, _)| run).collect()
}

fn arrays_of(graph: &Graph, nest: Loop) -> HashSet<Value> {
    let instructions =
        blocks_of(graph, nest, &Ways::default()).into_iter().flat_map(Block::instructions);
    let accesses = instructions
        .filter(|instruction| matches!(instruction.opcode(), Some(Opcode::Load | Opcode::Store)));
    accesses.filter_map(|access| access.operands().pop().map(base_of)).collect()
}
