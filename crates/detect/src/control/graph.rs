//! A function's control flow: order, dominance, loops, and the edges that are seldom taken.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use jscop_llvm::{Block, Function, Loop, Opcode, Value};
use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};

use crate::ir::calls::is_call_of;

pub(crate) struct Dominators {
    parents: HashMap<Block, Block>,
    /// The reachable blocks in reverse postorder.
    pub(super) order: Vec<Block>,
}

impl Dominators {
    pub fn new(entry: Block, successors: impl Fn(Block) -> Vec<Block>) -> Self {
        let mut graph = DiGraph::<Block, ()>::new();
        let root = graph.add_node(entry);
        let mut nodes = HashMap::from([(entry, root)]);
        let mut next = 0;
        while next < graph.node_count() {
            let from = NodeIndex::new(next);
            for successor in successors(graph[from]) {
                let to = *nodes.entry(successor).or_insert_with(|| graph.add_node(successor));
                graph.add_edge(from, to, ());
            }
            next += 1;
        }
        let tree = dominators::simple_fast(&graph, root);
        let parents = graph
            .node_indices()
            .filter_map(|node| Some((graph[node], graph[tree.immediate_dominator(node)?])));
        let mut order: Vec<_> =
            DfsPostOrder::new(&graph, root).iter(&graph).map(|node| graph[node]).collect();
        order.reverse();
        Self { parents: parents.collect(), order }
    }

    /// The block itself, then each that dominates it.
    pub fn above(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(block), |block| self.parents.get(block).copied())
    }

    pub fn dominates(&self, earlier: Block, later: Block) -> bool {
        self.above(later).any(|block| block == earlier)
    }
}

/// A branch that nearly always goes the same way.
pub(crate) struct BiasedBranch {
    pub kind: Bias,
    pub usual: Vec<Block>,
}

/// Why a biased branch would go another way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bias {
    /// To skip a loop whose size is tiny.
    Size,
    Error,
    /// It never does: the behaviour would be undefined.
    Impossible,
}

pub(crate) struct Graph {
    pub function: Function,
    /// The functions whose calls the user lets run in any order.
    debug_calls: Vec<String>,
    /// Whether new loops may call the OpenMP runtime.
    pub has_threads: bool,
    pub dominators: Dominators,
    ranks: HashMap<Block, usize>,
    predecessors: HashMap<Block, Vec<Block>>,
    loops: Vec<Loop>,
    exits: HashMap<Loop, Vec<(Block, Block)>>,
    pub(super) biased: HashMap<Block, BiasedBranch>,
    /// The blocks that are reached when every biased branch has its usual outcome.
    pub(super) usual: HashSet<Block>,
}

impl Graph {
    pub(super) fn unbiased(function: Function, debug_calls: &[String]) -> Self {
        let dominators = Dominators::new(function.entry(), Block::successors);
        let mut predecessors = HashMap::<_, Vec<_>>::new();
        for &block in &dominators.order {
            for successor in block.successors().into_iter().unique() {
                predecessors.entry(successor).or_default().push(block);
            }
        }
        let headed = |block: &Block| function.loop_headed_by(*block);
        let mut graph = Self {
            function,
            debug_calls: debug_calls.to_vec(),
            has_threads: false,
            ranks: dominators
                .order
                .iter()
                .enumerate()
                .map(|(rank, block)| (*block, rank))
                .collect(),
            loops: dominators.order.iter().filter_map(headed).collect(),
            dominators,
            predecessors,
            exits: HashMap::new(),
            biased: HashMap::new(),
            usual: HashSet::new(),
        };
        graph.exits = graph.find_exits();
        graph.usual = graph.blocks().iter().copied().collect();
        graph
    }

    fn find_exits(&self) -> HashMap<Loop, Vec<(Block, Block)>> {
        let mut exits = HashMap::<_, Vec<_>>::new();
        for &from in self.blocks() {
            for to in from.successors().into_iter().unique() {
                for left in self.loops_around(from).take_while(|inner| !self.contains(*inner, to)) {
                    exits.entry(left).or_default().push((from, to));
                }
            }
        }
        exits
    }

    /// Whether the user has said that the call may run in any order, and changes nothing that we use.
    pub fn is_debug_call(&self, instruction: Value) -> bool {
        is_call_of(&self.debug_calls, instruction)
    }

    /// The reachable ones, in reverse postorder.
    pub fn blocks(&self) -> &[Block] {
        &self.dominators.order
    }

    /// The position in reverse postorder.
    pub fn rank(&self, block: Block) -> usize {
        self.ranks[&block]
    }

    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.predecessors.get(&block).map_or(&[], Vec::as_slice)
    }

    pub fn usual_successors(&self, block: Block) -> Vec<Block> {
        self.biased_branch(block).map_or_else(|| block.successors(), |branch| branch.usual.clone())
    }

    pub fn biased_branch(&self, block: Block) -> Option<&BiasedBranch> {
        self.biased.get(&block)
    }

    pub fn is_usual(&self, block: Block) -> bool {
        self.usual.contains(&block)
    }

    pub fn is_usual_edge(&self, from: Block, to: Block) -> bool {
        self.is_usual(from) && self.usual_successors(from).contains(&to)
    }

    /// Looks through phis that have only one value on the usual edges.
    pub fn usual_value(&self, mut value: Value) -> Value {
        while let (Some(Opcode::Phi), Some(block)) = (value.opcode(), value.block()) {
            let usual =
                value.incoming().into_iter().filter(|(from, _)| self.is_usual_edge(*from, block));
            let Ok(only) = usual.map(|(_, value)| value).all_equal_value() else { break };
            value = only;
        }
        value
    }

    pub fn loops(&self) -> &[Loop] {
        &self.loops
    }

    pub fn children(&self, parent: Option<Loop>) -> impl Iterator<Item = Loop> {
        self.loops.iter().copied().filter(move |inner| inner.parent() == parent)
    }

    /// The loops around a block, innermost first.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = Loop> + use<> {
        std::iter::successors(self.function.loop_of(block), |inner| inner.parent())
    }

    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        self.loops_around(block).any(|inner| inner == outer)
    }

    /// The one block that enters the loop, and the one that closes it.
    pub fn entry_and_latch(&self, inner: Loop) -> Option<(Block, Block)> {
        match *self.predecessors(inner.header()) {
            [entry, latch] if !self.contains(inner, entry) && entry.successors().len() == 1 => {
                Some((entry, latch))
            }
            _ => None,
        }
    }

    /// The edges that leave the loop.
    pub fn exits(&self, inner: Loop) -> &[(Block, Block)] {
        self.exits.get(&inner).map_or(&[], Vec::as_slice)
    }

    /// Where the loop is usually left for, if that is one place.
    pub fn exit(&self, inner: Loop) -> Option<Block> {
        let is_usual = |(from, to): &&(Block, Block)| self.is_usual_edge(*from, *to);
        self.exits(inner).iter().filter(is_usual).map(|(_, to)| *to).all_equal_value().ok()
    }

    /// The levels of loops from this one inwards.
    pub fn height(&self, outer: Loop) -> usize {
        1 + self.children(Some(outer)).map(|inner| self.height(inner)).max().unwrap_or(0)
    }
}
