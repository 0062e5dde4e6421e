//! Finds the branches that a correct run never takes: to `abort`, a throw, an error message, or a
//! return from the depths of a nest.
//!
//! This is only a guess. The model assumes it, and the run-time check sees whether it is true.

use std::collections::{HashMap, HashSet};

use jscop_llvm::{Block, Effects, Opcode, Value};

use crate::control::graph::{Bias, BiasedBranch, Graph};
use crate::control::size_tests::depends_on_counter;
use crate::ir::calls;

pub(crate) fn find(graph: &Graph) -> HashMap<Block, BiasedBranch> {
    let fatal = fatal_blocks(graph);
    let before_loops: HashSet<_> =
        graph.loops().iter().flat_map(|inner| graph.dominators.above(inner.header())).collect();
    let is_cold = |from: Block, to: Block| {
        if fatal.contains(&to) {
            !is_way_out(graph, from, &fatal)
        } else {
            !before_loops.contains(&to) && (reports(graph, from, to) || bails_out(graph, from, to))
        }
    };
    let mut biased = HashMap::new();
    for &block in graph.blocks() {
        if !matches!(block.terminator().opcode(), Some(Opcode::Br | Opcode::Switch)) {
            continue;
        }
        let (cold, usual): (Vec<_>, Vec<_>) =
            block.successors().into_iter().partition(|to| is_cold(block, *to));
        if !cold.is_empty() && !usual.is_empty() {
            let kind = if cold.iter().all(|to| is_undefined(*to)) {
                Bias::Impossible
            } else {
                Bias::Error
            };
            biased.insert(block, BiasedBranch { kind, usual });
        }
    }
    biased
}

/// The biased branches whose cold way is the only one to some nest. That is no error, but a regular exit
/// which LLVM has moved into an inner loop. Single loops, and those after a throw, may well clean up.
pub(crate) fn misjudged(graph: &Graph) -> Vec<Block> {
    let headers =
        graph.loops().iter().filter_map(|inner| inner.parent()).map(|inner| inner.header());
    let mut worklist: Vec<_> = headers.filter(|header| !graph.is_usual(*header)).collect();
    let (mut seen, mut biased) = (HashSet::new(), Vec::new());
    while let Some(block) = worklist.pop() {
        for &from in graph.predecessors(block).iter().filter(|from| seen.insert(**from)) {
            if !graph.is_usual(from) {
                worklist
                    .extend((from.terminator().opcode() != Some(Opcode::Invoke)).then_some(from));
            } else if graph.biased_branch(from).is_some_and(|branch| branch.kind == Bias::Error) {
                biased.push(from);
            }
        }
    }
    biased
}

fn is_undefined(block: Block) -> bool {
    block.instructions().all(|step| step.opcode() == Some(Opcode::Unreachable))
}

/// Those from which the function neither returns nor enters a loop.
fn fatal_blocks(graph: &Graph) -> HashSet<Block> {
    let mut fatal = HashSet::new();
    for &block in graph.blocks().iter().rev() {
        let successors = block.successors();
        let is_fatal = match block.terminator().opcode() {
            Some(Opcode::Unreachable | Opcode::Resume) => true,
            Some(Opcode::Invoke) => fatal.contains(&successors[0]),
            _ => !successors.is_empty() && successors.iter().all(|next| fatal.contains(next)),
        };
        if is_fatal {
            fatal.insert(block);
        }
    }
    fatal
}

/// Whether the block has the regular test of a nest that is followed by `exit`.
fn is_way_out(graph: &Graph, block: Block, fatal: &HashSet<Block>) -> bool {
    graph.loops_around(block).last().is_some_and(|nest| {
        let exits = graph.exits(nest);
        let latch = graph.entry_and_latch(nest).map(|(_, latch)| latch);
        let test = latch.filter(|latch| exits.iter().any(|(from, _)| from == latch));
        exits.iter().all(|(_, to)| fatal.contains(to)) && block == test.unwrap_or(nest.header())
    })
}

fn is_opaque_call(graph: &Graph, instruction: Value) -> bool {
    instruction.opcode() == Some(Opcode::Call)
        && calls::effects(instruction) == Effects::Other
        && !graph.is_debug_call(instruction)
        && !instruction.callee().is_some_and(|name| name.starts_with("llvm."))
}

/// Whether the edge leads to a call that no SCoP could hold. A call in some steps of a loop around
/// whole nests is more likely meant, and a failed check would cost those nests their speed too.
fn reports(graph: &Graph, from: Block, to: Block) -> bool {
    let Some(inner) = graph.function.loop_of(from) else { return false };
    graph.predecessors(to) == [from]
        && graph.contains(inner, to)
        && !graph
            .entry_and_latch(inner)
            .is_some_and(|(_, latch)| graph.dominators.dominates(to, latch))
        && to.instructions().any(|step| is_opaque_call(graph, step))
        && (graph.height(inner) <= 2
            || from.condition().is_some_and(|condition| !depends_on_counter(graph, condition)))
}

/// Whether the edge leaves a whole nest from one of its inner loops.
fn bails_out(graph: &Graph, from: Block, to: Block) -> bool {
    graph.function.loop_of(to).is_none() && graph.loops_around(from).count() > 1
}
