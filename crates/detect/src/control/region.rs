//! The blocks and edges of one candidate region.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use jscop_llvm::{Block, Loop, Opcode, Value};

use crate::control::graph::{Bias, Dominators, Graph};
use crate::control::ways::{Ways, blocks_between, blocks_of, close, successors};
use crate::types::refusal::{Result, refuse};

const MAX_BLOCKS: usize = 1000;
const MAX_DEPTH: usize = 10;

/// A candidate with one entry, whose exits all lead to one block.
pub(crate) struct RegionCfg<'a> {
    pub graph: &'a Graph,
    /// In an order in which they can run, with each loop's blocks together.
    pub blocks: Vec<Block>,
    pub entry: (Block, Block),
    /// The last block that is sure to run, and the one after the region.
    pub exit: (Block, Block),
    /// The blocks that lead to the one after the region.
    pub ends: Vec<Block>,
    pub dominators: Dominators,
    /// The region's loops around each of its blocks, outermost first, down to any opaque one.
    loops: HashMap<Block, Vec<Loop>>,
    positions: HashMap<Block, usize>,
    nests: Vec<Loop>,
    ways: Ways,
    /// For the blocks of each loop whose iterations follow the data, the outermost such loop.
    opaque: HashMap<Block, Loop>,
}

impl<'a> RegionCfg<'a> {
    pub fn new(graph: &'a Graph, nests: &[Loop]) -> Result<Self> {
        Self::along(graph, nests, Ways::default())
    }

    /// The same nests, if a branch on data always takes this edge.
    pub fn taking(&self, edge: (Block, Block)) -> Result<Self> {
        let assumed = [&self.ways.assumed[..], &[edge]].concat();
        Self::along(self.graph, &self.nests, Ways { distrusted: Vec::new(), assumed })
    }

    /// The same nests, with all the ways of these biased branches.
    pub fn distrusting(&self, branches: &[Block]) -> Result<Self> {
        let distrusted = [&self.ways.distrusted[..], branches].concat();
        Self::along(self.graph, &self.nests, Ways { distrusted, ..self.ways.clone() })
    }

    /// From now on the loop counts as one statement, and gives its blocks no dimension.
    pub fn make_opaque(&mut self, opaque: Loop) {
        for (block, loops) in &mut self.loops {
            if let Some(depth) = loops.iter().position(|inner| *inner == opaque) {
                loops.truncate(depth);
                self.opaque.insert(*block, opaque);
            }
        }
    }

    pub fn assumed_edges(&self) -> &[(Block, Block)] {
        &self.ways.assumed
    }

    fn along(graph: &'a Graph, nests: &[Loop], ways: Ways) -> Result<Self> {
        let (first, last) = (nests[0], nests[nests.len() - 1]);
        let (mut blocks, mut after) = (Vec::new(), first.header());
        for (position, &nest) in nests.iter().enumerate() {
            let mut own = blocks_of(graph, nest, &ways);
            let Some(join) = close(graph, nest, &mut own, &ways) else {
                return refuse_exits(graph, nest, &own, &ways);
            };
            if let Some(next) = nests.get(position + 1) {
                let between = blocks_between(graph, nest, *next).unwrap_or_default();
                if between.first() != Some(&join)
                    || between.iter().any(|block| ways.distrusted.contains(block))
                {
                    return refuse(join.terminator(), "what follows the loop depends on data");
                }
                own.extend(between);
            }
            blocks.extend(own);
            after = join;
        }
        let around = |block: Block| {
            let mut loops: Vec<_> = graph
                .loops_around(block)
                .take_while(|inner| Some(*inner) != first.parent())
                .collect();
            loops.reverse();
            (block, loops)
        };
        let loops: HashMap<_, _> = blocks.iter().copied().map(around).collect();
        if blocks.len() > MAX_BLOCKS || loops.values().any(|loops| loops.len() > MAX_DEPTH) {
            return refuse(
                first.header().terminator(),
                format!("the nest has over {MAX_BLOCKS} blocks or is over {MAX_DEPTH} deep"),
            );
        }
        blocks.sort_by_cached_key(|block| {
            loops[block]
                .iter()
                .map(|inner| inner.header())
                .chain([*block])
                .map(|block| graph.rank(block))
                .collect::<Vec<_>>()
        });
        for block in &blocks {
            check_branch(graph, *block, &loops, &ways)?;
        }
        let leads_out = |block: &Block| successors(graph, *block, &ways).contains(&after);
        let ends = blocks.iter().copied().filter(leads_out).collect_vec();
        if !arrives_alike(after, &ends) {
            return refuse_exits(graph, last, &blocks, &ways);
        }
        let inside = |block| {
            let all = successors(graph, block, &ways);
            all.into_iter().filter(|next| loops.contains_key(next)).collect()
        };
        let dominators = Dominators::new(first.header(), inside);
        let is_sure = |block: &Block| ends.iter().all(|end| dominators.dominates(*block, *end));
        let sure = dominators.above(ends[0]).find(is_sure).unwrap_or(first.header());
        let (before, _) = graph.entry_and_latch(first).expect("the loops were checked");
        Ok(Self {
            graph,
            positions: blocks.iter().copied().zip(0..).collect(),
            blocks,
            entry: (before, first.header()),
            exit: (sure, after),
            ends,
            dominators,
            loops,
            nests: nests.to_vec(),
            ways,
            opaque: HashMap::new(),
        })
    }

    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().copied().flat_map(Block::instructions)
    }

    pub fn has(&self, block: Block) -> bool {
        self.loops.contains_key(&block)
    }

    /// The block of an instruction of the region.
    pub fn block_of(&self, value: Value) -> Option<Block> {
        value.block().filter(|block| self.has(*block))
    }

    /// Looks through phis that have only one value within the region.
    pub fn behind_phis(&self, mut value: Value) -> Value {
        while value.opcode() == Some(Opcode::Phi) && self.block_of(value).is_some() {
            let [(_, only)] = self.incoming(value)[..] else { break };
            value = only;
        }
        value
    }

    /// Outermost first; none for a block outside the region.
    pub fn loops(&self, block: Block) -> &[Loop] {
        self.loops.get(&block).map_or(&[], Vec::as_slice)
    }

    /// Each before those inside it, the opaque ones included.
    pub fn headed_loops(&self) -> impl Iterator<Item = Loop> {
        self.graph.loops().iter().copied().filter(|inner| self.has(inner.header()))
    }

    pub fn loop_headed_by(&self, block: Block) -> Option<Loop> {
        self.loops(block).last().copied().filter(|inner| inner.header() == block)
    }

    pub fn entry_and_latch(&self, inner: Loop) -> (Block, Block) {
        self.graph.entry_and_latch(inner).expect("the region's loops were checked")
    }

    /// The outermost loop around the block whose iterations follow the data.
    pub fn opaque_loop(&self, block: Block) -> Option<Loop> {
        self.opaque.get(&block).copied()
    }

    pub fn opaque_loops(&self) -> impl Iterator<Item = Loop> {
        self.blocks.iter().filter_map(|block| self.opaque_loop(*block)).dedup()
    }

    /// What decides where the block goes, if it has a choice.
    pub fn tested(&self, block: Block) -> Option<Value> {
        let tested = block.condition().or_else(|| Some(block.cases()?.0));
        tested.filter(|_| self.successors(block).len() > 1)
    }

    /// The kind of the block's branch, if the region takes only its usual way.
    pub fn bias(&self, block: Block) -> Option<Bias> {
        let is_own =
            self.ways.distrusted.contains(&block) || self.ways.assumed_from(block).is_some();
        self.graph.biased_branch(block).filter(|_| !is_own).map(|branch| branch.kind)
    }

    pub fn cannot_fail(&self, branch: Block) -> bool {
        self.bias(branch) == Some(Bias::Impossible)
    }

    pub fn successors(&self, block: Block) -> Vec<Block> {
        successors(self.graph, block, &self.ways)
    }

    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.graph
            .predecessors(block)
            .iter()
            .copied()
            .filter(move |from| self.is_edge(*from, block))
    }

    pub fn is_edge(&self, from: Block, to: Block) -> bool {
        (from, to) == self.entry || (self.has(from) && self.successors(from).contains(&to))
    }

    pub fn exits(&self, inner: Loop) -> impl Iterator<Item = (Block, Block)> {
        self.graph.exits(inner).iter().copied().filter(|(from, to)| self.is_edge(*from, *to))
    }

    /// The nearest block in the same loop that control must pass to get here.
    pub fn dominator_in_loop(&self, block: Block) -> Option<Block> {
        let level = self.graph.function.loop_of(block);
        let is_level = |above: &Block| self.graph.function.loop_of(*above) == level;
        self.dominators.above(block).skip(1).find(is_level)
    }

    /// An earlier block that runs in just the same iterations, given that inner loops end.
    pub fn control_equivalent(&self, block: Block) -> Option<Block> {
        let branch = self.dominator_in_loop(block)?;
        let between = self.positions[&branch] + 1..self.positions[&block];
        let (mut seen, mut worklist) = (HashSet::from([block]), vec![branch]);
        while let Some(from) = worklist.pop() {
            for next in self.successors(from).into_iter().filter(|next| seen.insert(*next)) {
                self.positions.get(&next).filter(|position| between.contains(position))?;
                worklist.push(next);
            }
        }
        Some(branch)
    }

    pub fn first_control_equivalent(&self, block: Block) -> Block {
        std::iter::successors(Some(block), |block| self.control_equivalent(*block))
            .last()
            .unwrap_or(block)
    }

    /// The blocks after `branch` and before `join` in the region's order.
    pub fn between(&self, branch: Block, join: Block) -> &[Block] {
        &self.blocks[self.positions[&branch] + 1..self.positions[&join]]
    }

    /// A phi's values on the edges that the region takes.
    pub fn incoming(&self, phi: Value) -> Vec<(Block, Value)> {
        let block = phi.block().expect("a phi is an instruction");
        phi.incoming().into_iter().filter(|(from, _)| self.is_edge(*from, block)).unique().collect()
    }

    /// The value on entry, and the one from the iteration before, of a phi in a loop's header.
    pub fn recurrence(&self, phi: Value) -> Option<(Loop, Value, Value)> {
        let inner = self
            .loop_headed_by(self.block_of(phi)?)
            .filter(|_| phi.opcode() == Some(Opcode::Phi))?;
        let (entry, latch) = self.entry_and_latch(inner);
        let from = |block| {
            phi.incoming().into_iter().find(|(from, _)| *from == block).map(|(_, value)| value)
        };
        Some((inner, from(entry)?, from(latch)?))
    }
}

/// Whether the phis of `join` get the same values from each of `ends`.
fn arrives_alike(join: Block, ends: &[Block]) -> bool {
    let mut phis = join.phis();
    phis.all(|phi| {
        let incoming = phi.incoming().into_iter().filter(|(from, _)| ends.contains(from));
        incoming.map(|(_, value)| value).all_equal()
    })
}

/// Blames the exit that is least likely to be the regular one.
fn refuse_exits<T>(graph: &Graph, nest: Loop, blocks: &[Block], ways: &Ways) -> Result<T> {
    let is_taken = |(from, to): &&(Block, Block)| {
        blocks.contains(from) && successors(graph, *from, ways).contains(to)
    };
    let exits = graph.exits(nest).iter().filter(is_taken).map(|(from, _)| *from).collect_vec();
    let is_error = |block: &&Block| {
        graph.biased_branch(**block).is_some_and(|branch| branch.kind == Bias::Error)
    };
    let latch = graph.entry_and_latch(nest).map(|(_, latch)| latch);
    let early = exits.iter().min_by_key(|from| (Some(**from) == latch, **from == nest.header()));
    match (exits.iter().find(is_error), early) {
        (Some(test), _) => refuse(
            test.terminator(),
            "whether the loop is left here depends on data that it reads; test that outside",
        ),
        (_, Some(early)) => refuse(
            early.terminator(),
            "the loop can be left early; move the exit into the loop's condition",
        ),
        _ => refuse(nest.header().terminator(), "the loop never ends"),
    }
}

fn check_branch(
    graph: &Graph,
    block: Block,
    loops: &HashMap<Block, Vec<Loop>>,
    ways: &Ways,
) -> Result<()> {
    let terminator = block.terminator();
    if !matches!(terminator.opcode(), Some(Opcode::Br | Opcode::Switch)) {
        let name = terminator.opcode_name();
        return refuse(terminator, format!("a `{name}` instruction is in the loop"));
    }
    let Some(&inner) = loops[&block].last() else { return Ok(()) };
    let Some((_, latch)) = graph.entry_and_latch(inner) else {
        return refuse(
            terminator,
            "the loop is entered or repeated from several places; write it without `goto`",
        );
    };
    if !loops.contains_key(&latch) || !successors(graph, latch, ways).contains(&inner.header()) {
        return refuse(terminator, "the loop only repeats when a size is tiny, or after an error");
    }
    let goes_back = |next: Block| {
        graph.rank(next) <= graph.rank(block) && (block, next) != (latch, inner.header())
    };
    if successors(graph, block, ways).into_iter().any(goes_back) {
        return refuse(
            terminator,
            "a jump leads backwards within the loop's body; write it without `goto`",
        );
    }
    Ok(())
}
