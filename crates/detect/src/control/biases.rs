//! Finds the branches of a function that nearly always go one way.

use itertools::Itertools;
use jscop_llvm::Function;

use crate::control::graph::{Bias, BiasedBranch, Dominators, Graph};
use crate::control::{error_paths, size_tests};

const MAX_ROUNDS: usize = 4;

/// The function's graph, with its biased branches.
pub(crate) fn graph_of(function: Function, debug_calls: &[String]) -> Graph {
    let mut graph = Graph::unbiased(function, debug_calls);
    graph.biased = error_paths::find(&graph);
    add_size_tests(&mut graph);
    let misjudged = error_paths::misjudged(&graph);
    if !misjudged.is_empty() {
        graph.biased.retain(|block, _| !misjudged.contains(block));
        add_size_tests(&mut graph);
    }
    graph
}

/// Also finds the usual blocks.
fn add_size_tests(graph: &mut Graph) {
    // LLVM passes the outcomes of tests on in phis, which the tests before them then settle.
    for _ in 0..MAX_ROUNDS {
        let skips = size_tests::find(graph).into_iter();
        let skips =
            skips.map(|(test, to)| (test, BiasedBranch { kind: Bias::Size, usual: vec![to] }));
        let known = graph.biased.len();
        graph.biased.extend(skips.collect_vec());
        let usual =
            Dominators::new(graph.function.entry(), |block| graph.usual_successors(block)).order;
        graph.usual = usual.into_iter().collect();
        if graph.biased.len() == known {
            break;
        }
    }
}
