//! A function's control flow: order, dominance, loops, and the edges that are seldom taken.

use std::collections::{HashMap, HashSet};

use jscop_llvm::{Block, Function, Loop};
use petgraph::algo::dominators;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};

use crate::size_guards;

pub(crate) struct Dominators {
    parents: HashMap<Block, Block>,
    /// The reachable blocks in reverse postorder.
    order: Vec<Block>,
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

pub(crate) struct Graph {
    pub function: Function,
    pub dominators: Dominators,
    ranks: HashMap<Block, usize>,
    predecessors: HashMap<Block, Vec<Block>>,
    loops: Vec<Loop>,
    /// For each test that skips a loop when a size is tiny, where it goes otherwise.
    usual_successors: HashMap<Block, Block>,
    /// The blocks that are reached when no size is tiny.
    usual: HashSet<Block>,
}

impl Graph {
    pub fn new(function: Function) -> Self {
        let dominators = Dominators::new(function.entry(), Block::successors);
        let mut predecessors = HashMap::<_, Vec<_>>::new();
        for &block in &dominators.order {
            for successor in block.successors() {
                predecessors.entry(successor).or_default().push(block);
            }
        }
        let headed =
            |block: &Block| function.loop_of(*block).filter(|inner| inner.header() == *block);
        let mut graph = Self {
            function,
            ranks: dominators
                .order
                .iter()
                .enumerate()
                .map(|(rank, block)| (*block, rank))
                .collect(),
            loops: dominators.order.iter().filter_map(headed).collect(),
            dominators,
            predecessors,
            usual_successors: HashMap::new(),
            usual: HashSet::new(),
        };
        graph.usual_successors = size_guards::find(&graph);
        graph.usual = Dominators::new(function.entry(), |block| graph.usual_successors(block))
            .order
            .into_iter()
            .collect();
        graph
    }

    /// The position in reverse postorder.
    pub fn rank(&self, block: Block) -> usize {
        self.ranks[&block]
    }

    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.predecessors.get(&block).map_or(&[], Vec::as_slice)
    }

    pub fn usual_successors(&self, block: Block) -> Vec<Block> {
        self.usual_successors.get(&block).map_or_else(|| block.successors(), |usual| vec![*usual])
    }

    pub fn is_size_guard(&self, block: Block) -> bool {
        self.usual_successors.contains_key(&block)
    }

    pub fn is_usual(&self, block: Block) -> bool {
        self.usual.contains(&block)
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

    /// Where the loop's latch leaves it for.
    pub fn exit(&self, inner: Loop) -> Option<Block> {
        let (_, latch) = self.entry_and_latch(inner)?;
        latch.condition()?;
        latch.successors().into_iter().find(|block| !self.contains(inner, *block))
    }
}
