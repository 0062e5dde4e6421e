//! The candidates for SCoPs: sibling loop nests that follow one another, and the blocks between.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use jscop_llvm::{Block, Loop, Opcode, Value};

use crate::graph::{Dominators, Graph, GuardKind};
use crate::invariants::{self, Invariants};
use crate::{Result, opaque_loops, refuse};

/// Dependence analysis grows with the square of a SCoP's length.
const MAX_NESTS: usize = 8;
const MAX_BLOCKS: usize = 1000;
const MAX_DEPTH: usize = 10;
/// Between the exits of the last nest and the block where they meet.
const MAX_TAIL: usize = 8;

/// Runs of the loops directly inside `parent`. Nests that share no array stay apart.
pub(crate) fn find(graph: &Graph, parent: Option<Loop>) -> Vec<Vec<Loop>> {
    let mut chains: Vec<(Vec<Loop>, HashSet<Value>)> = Vec::new();
    for nest in graph.children(parent).filter(|nest| graph.is_usual(nest.header())) {
        let (mut chain, mut used) = (vec![nest], arrays_of(graph, nest));
        // A nest may tie together several that had nothing in common.
        while let Some((earlier, theirs)) = chains.pop_if(|(earlier, theirs)| {
            earlier.len() + chain.len() <= MAX_NESTS
                && !theirs.is_disjoint(&used)
                && earlier
                    .last()
                    .is_some_and(|last| blocks_between(graph, *last, chain[0]).is_some())
        }) {
            chain.splice(0..0, earlier);
            used.extend(theirs);
        }
        chains.push((chain, used));
    }
    chains.into_iter().map(|(chain, _)| chain).collect()
}

fn arrays_of(graph: &Graph, nest: Loop) -> HashSet<Value> {
    let instructions =
        blocks_of(graph, nest, &Ways::default()).into_iter().flat_map(Block::instructions);
    let accesses = instructions
        .filter(|instruction| matches!(instruction.opcode(), Some(Opcode::Load | Opcode::Store)));
    accesses.filter_map(|access| access.operands().pop().map(base_of)).collect()
}

/// The pointer that an address is an offset from.
pub(crate) fn base_of(mut address: Value) -> Value {
    while address.indexed_type().is_some() {
        address = address.operands()[0];
    }
    address
}

/// Where a chain sees its branches otherwise than the graph does.
#[derive(Clone, Default)]
struct Ways {
    /// The guards that are taken as ordinary branches.
    open: Vec<Block>,
    /// The edges that branches on data are assumed always to take.
    assumed: Vec<(Block, Block)>,
}

impl Ways {
    fn assumed_from(&self, block: Block) -> Option<Block> {
        self.assumed.iter().find(|(from, _)| *from == block).map(|(_, to)| *to)
    }
}

/// A guard only goes its usual way, unless it is open.
fn successors(graph: &Graph, block: Block, ways: &Ways) -> Vec<Block> {
    let all = match ways.assumed_from(block) {
        Some(to) => vec![to],
        None if ways.open.contains(&block) => block.successors(),
        None => graph.usual_successors(block),
    };
    all.into_iter().unique().collect()
}

fn blocks_of(graph: &Graph, nest: Loop, ways: &Ways) -> Vec<Block> {
    let (mut blocks, mut seen, mut next) = (vec![nest.header()], HashSet::from([nest.header()]), 0);
    while let Some(&block) = blocks.get(next) {
        let is_new = |block: &Block| graph.contains(nest, *block) && seen.insert(*block);
        blocks.extend(successors(graph, block, ways).into_iter().filter(is_new));
        next += 1;
    }
    blocks
}

/// Adds the blocks that lead from the nest's exits to the one where they meet, and gives that.
fn close(graph: &Graph, nest: Loop, blocks: &mut Vec<Block>, ways: &Ways) -> Option<Block> {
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
fn blocks_between(graph: &Graph, earlier: Loop, later: Loop) -> Option<Vec<Block>> {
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

/// A candidate with one entry, whose exits all lead to one block.
pub(crate) struct Chain<'a> {
    pub graph: &'a Graph,
    /// In an order in which they can run, with each loop's blocks together.
    pub blocks: Vec<Block>,
    pub entry: (Block, Block),
    /// The last block that is sure to run, and the one after the chain.
    pub exit: (Block, Block),
    /// The blocks that lead to the one after the chain.
    pub ends: Vec<Block>,
    pub dominators: Dominators,
    pub invariants: Invariants,
    /// The chain's loops around each of its blocks, outermost first, down to any opaque one.
    loops: HashMap<Block, Vec<Loop>>,
    positions: HashMap<Block, usize>,
    nests: Vec<Loop>,
    ways: Ways,
    /// For the blocks of each loop whose iterations follow the data, the outermost such loop.
    opaque: HashMap<Block, Loop>,
}

impl<'a> Chain<'a> {
    pub fn new(graph: &'a Graph, nests: &[Loop]) -> Result<Self> {
        Self::settle(graph, nests, Ways::default())
    }

    /// The same nests, if a branch on data always takes this edge.
    pub fn taking(&self, edge: (Block, Block)) -> Result<Self> {
        let assumed = [&self.ways.assumed[..], &[edge]].concat();
        Self::settle(self.graph, &self.nests, Ways { open: Vec::new(), assumed })
    }

    pub fn assumed_edges(&self) -> &[(Block, Block)] {
        &self.ways.assumed
    }

    fn settle(graph: &'a Graph, nests: &[Loop], ways: Ways) -> Result<Self> {
        let mut chain = Self::along(graph, nests, ways)?;
        while let more @ [_, ..] = &opaque_loops::unforeseeable_guards(&chain)[..] {
            chain.ways.open.extend(more);
            chain = Self::along(graph, nests, chain.ways)?;
        }
        for opaque in opaque_loops::find(&chain)? {
            for (block, loops) in &mut chain.loops {
                if let Some(depth) = loops.iter().position(|inner| *inner == opaque) {
                    loops.truncate(depth);
                    chain.opaque.insert(*block, opaque);
                }
            }
        }
        Ok(chain)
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
                    || between.iter().any(|block| ways.open.contains(block))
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
        let chain = Self {
            graph,
            positions: blocks.iter().copied().zip(0..).collect(),
            blocks,
            entry: (before, first.header()),
            exit: (sure, after),
            ends,
            dominators,
            invariants: Invariants::default(),
            loops,
            nests: nests.to_vec(),
            ways,
            opaque: HashMap::new(),
        };
        Ok(Self { invariants: invariants::find(&chain), ..chain })
    }

    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().copied().flat_map(Block::instructions)
    }

    pub fn has(&self, block: Block) -> bool {
        self.loops.contains_key(&block)
    }

    /// The block of a value that the chain computes, and that cannot be had before it.
    pub fn home(&self, value: Value) -> Option<Block> {
        value.block().filter(|block| {
            self.has(*block) && !self.invariants.representatives.contains_key(&value)
        })
    }

    /// The one name for all invariant instructions that compute the same.
    pub fn representative(&self, value: Value) -> Value {
        self.invariants.representatives.get(&value).copied().unwrap_or(value)
    }

    /// Outermost first; none for a block outside the chain.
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
        self.graph.entry_and_latch(inner).expect("the chain's loops were checked")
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

    /// The kind of the block's branch, if the chain takes only its usual way.
    pub fn guard(&self, block: Block) -> Option<GuardKind> {
        let is_own = self.ways.open.contains(&block) || self.ways.assumed_from(block).is_some();
        self.graph.guard(block).filter(|_| !is_own).map(|guard| guard.kind)
    }

    pub fn cannot_fail(&self, guard: Block) -> bool {
        self.guard(guard) == Some(GuardKind::Impossible)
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
    pub fn fork_before(&self, block: Block) -> Option<Block> {
        let level = self.graph.function.loop_of(block);
        let is_level = |above: &Block| self.graph.function.loop_of(*above) == level;
        self.dominators.above(block).skip(1).find(is_level)
    }

    /// An earlier block that runs in just the same iterations, given that inner loops end.
    pub fn twin(&self, block: Block) -> Option<Block> {
        let fork = self.fork_before(block)?;
        let between = self.positions[&fork] + 1..self.positions[&block];
        let (mut seen, mut pending) = (HashSet::from([block]), vec![fork]);
        while let Some(from) = pending.pop() {
            for next in self.successors(from).into_iter().filter(|next| seen.insert(*next)) {
                self.positions.get(&next).filter(|position| between.contains(position))?;
                pending.push(next);
            }
        }
        Some(fork)
    }

    pub fn first_twin(&self, block: Block) -> Block {
        std::iter::successors(Some(block), |block| self.twin(*block)).last().unwrap_or(block)
    }

    /// The blocks after `fork` and before `join` in the chain's order.
    pub fn between(&self, fork: Block, join: Block) -> &[Block] {
        &self.blocks[self.positions[&fork] + 1..self.positions[&join]]
    }

    /// A phi's values on the edges that the chain takes.
    pub fn incoming(&self, phi: Value) -> Vec<(Block, Value)> {
        let block = phi.block().expect("a phi is an instruction");
        phi.incoming().into_iter().filter(|(from, _)| self.is_edge(*from, block)).unique().collect()
    }

    /// The value on entry, and the one from the iteration before, of a phi in a loop's header.
    pub fn recurrence(&self, phi: Value) -> Option<(Loop, Value, Value)> {
        let inner =
            self.loop_headed_by(self.home(phi)?).filter(|_| phi.opcode() == Some(Opcode::Phi))?;
        let (entry, latch) = self.entry_and_latch(inner);
        let from = |block| {
            phi.incoming().into_iter().find(|(from, _)| *from == block).map(|(_, value)| value)
        };
        Some((inner, from(entry)?, from(latch)?))
    }

    /// Looks through phis that have only one value within the chain.
    pub fn underlying(&self, mut value: Value) -> Value {
        while value.opcode() == Some(Opcode::Phi) && self.home(value).is_some() {
            let [(_, only)] = self.incoming(value)[..] else { break };
            value = only;
        }
        self.representative(value)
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
    let is_error =
        |block: &&Block| graph.guard(**block).is_some_and(|guard| guard.kind == GuardKind::Error);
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
