//! The candidates for SCoPs: sibling loop nests that follow one another, and the blocks between.

use std::collections::{HashMap, HashSet};

use jscop_llvm::{Block, Loop, Opcode, Value};

use crate::graph::{Dominators, Graph};
use crate::invariants::{self, Invariants};
use crate::{Result, refuse};

/// Dependence analysis grows with the square of a SCoP's length.
const MAX_NESTS: usize = 8;
const MAX_BLOCKS: usize = 1000;
const MAX_DEPTH: usize = 10;

/// Runs of the loops directly inside `parent`. Nests that share no array stay apart.
pub(crate) fn find(graph: &Graph, parent: Option<Loop>) -> Vec<Vec<Loop>> {
    let mut chains: Vec<(Vec<Loop>, HashSet<Value>)> = Vec::new();
    for nest in graph.children(parent).filter(|nest| graph.is_usual(nest.header())) {
        let arrays = arrays_of(graph, nest);
        let leads_here = |(chain, used): &&mut (Vec<Loop>, HashSet<Value>)| {
            chain.len() < MAX_NESTS
                && !used.is_disjoint(&arrays)
                && chain.last().is_some_and(|last| blocks_between(graph, *last, nest).is_some())
        };
        match chains.last_mut().filter(leads_here) {
            Some((chain, used)) => {
                chain.push(nest);
                used.extend(arrays);
            }
            None => chains.push((vec![nest], arrays)),
        }
    }
    chains.into_iter().map(|(chain, _)| chain).collect()
}

fn arrays_of(graph: &Graph, nest: Loop) -> HashSet<Value> {
    let instructions = blocks_of(graph, nest).into_iter().flat_map(Block::instructions);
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

/// Those that run when no size is tiny.
fn blocks_of(graph: &Graph, nest: Loop) -> Vec<Block> {
    let (mut blocks, mut seen, mut next) = (vec![nest.header()], HashSet::from([nest.header()]), 0);
    while let Some(&block) = blocks.get(next) {
        blocks.extend(
            graph
                .usual_successors(block)
                .into_iter()
                .filter(|block| graph.contains(nest, *block) && seen.insert(*block)),
        );
        next += 1;
    }
    blocks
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

/// A candidate whose loops each have one entry, and one exit at their end.
pub(crate) struct Chain<'a> {
    pub graph: &'a Graph,
    /// In an order in which they can run, with each loop's blocks together.
    pub blocks: Vec<Block>,
    pub entry: (Block, Block),
    pub exit: (Block, Block),
    pub dominators: Dominators,
    pub invariants: Invariants,
    /// The chain's loops around each of its blocks, outermost first.
    loops: HashMap<Block, Vec<Loop>>,
}

impl<'a> Chain<'a> {
    pub fn new(graph: &'a Graph, nests: &[Loop]) -> Result<Self> {
        let (first, last) = (nests[0], nests[nests.len() - 1]);
        let mut blocks: Vec<_> = nests.iter().flat_map(|nest| blocks_of(graph, *nest)).collect();
        blocks.extend(
            nests
                .windows(2)
                .flat_map(|pair| blocks_between(graph, pair[0], pair[1]).unwrap_or_default()),
        );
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
            check_branch(graph, *block, &loops[block])?;
        }
        let ends = |nest| graph.entry_and_latch(nest).zip(graph.exit(nest));
        let (Some(((before, _), _)), Some(((_, latch), after))) = (ends(first), ends(last)) else {
            return refuse(
                first.header().terminator(),
                "the loop does not end with a test of whether to go on",
            );
        };
        let inside = |block| {
            graph
                .usual_successors(block)
                .into_iter()
                .filter(|next| loops.contains_key(next))
                .collect()
        };
        let dominators = Dominators::new(first.header(), inside);
        let chain = Self {
            graph,
            blocks,
            entry: (before, first.header()),
            exit: (latch, after),
            dominators,
            invariants: Invariants::default(),
            loops,
        };
        Ok(Self { invariants: invariants::find(&chain), ..chain })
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

    /// Each before those inside it.
    pub fn headed_loops(&self) -> impl Iterator<Item = Loop> {
        self.blocks.iter().filter_map(|block| self.loop_headed_by(*block))
    }

    pub fn loop_headed_by(&self, block: Block) -> Option<Loop> {
        self.loops(block).last().copied().filter(|inner| inner.header() == block)
    }

    pub fn entry_and_latch(&self, inner: Loop) -> (Block, Block) {
        self.graph.entry_and_latch(inner).expect("the chain's loops were checked")
    }

    pub fn is_edge(&self, from: Block, to: Block) -> bool {
        (from, to) == self.entry
            || (self.has(from) && self.graph.usual_successors(from).contains(&to))
    }

    /// A phi's values on the edges that the chain takes.
    pub fn incoming(&self, phi: Value) -> Vec<(Block, Value)> {
        let block = phi.block().expect("a phi is an instruction");
        phi.incoming().into_iter().filter(|(from, _)| self.is_edge(*from, block)).collect()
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

fn check_branch(graph: &Graph, block: Block, loops: &[Loop]) -> Result<()> {
    let terminator = block.terminator();
    if terminator.opcode() != Some(Opcode::Br) {
        return refuse(
            terminator,
            format!("a `{}` instruction is in the loop", terminator.opcode_name()),
        );
    }
    let Some(&inner) = loops.last() else { return Ok(()) };
    let Some((_, latch)) = graph.entry_and_latch(inner) else {
        return refuse(terminator, "the loop is entered or repeated from several places");
    };
    if block == latch {
        let leaves_one_loop =
            graph.exit(inner).is_some_and(|exit| graph.function.loop_of(exit) == inner.parent());
        return if leaves_one_loop {
            Ok(())
        } else {
            refuse(terminator, "the loop does not end with a test of whether to go on")
        };
    }
    for next in graph.usual_successors(block) {
        if !graph.contains(inner, next) {
            return refuse(terminator, "the loop can be left early");
        }
        if graph.rank(next) <= graph.rank(block) {
            return refuse(terminator, "a jump leads backwards within the loop's body");
        }
    }
    Ok(())
}
