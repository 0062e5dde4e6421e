//! The site of each instruction of a chain, and of the writes that stand for its phis.

use std::collections::HashMap;

use jscop_llvm::{Block, Opcode, Value};

use crate::chains::Chain;
use crate::domains::Modeller;
use crate::draft::Site;

pub(crate) struct Sites<'a> {
    chain: &'a Chain<'a>,
    starts: HashMap<Block, Site>,
    /// From 1: the writes on the edge into the chain come before them all.
    positions: HashMap<Value, usize>,
}

impl<'a> Sites<'a> {
    pub fn new(modeller: &Modeller<'a>) -> Self {
        let chain = modeller.chain;
        let start = |block: &Block| {
            let loops =
                chain.loops(*block).iter().map(|inner| (inner.header().terminator(), 0)).collect();
            (
                *block,
                Site {
                    block: *block,
                    loops,
                    rank: (0, 0),
                    domain: modeller.assumptions.simplify(modeller.domain(*block)),
                },
            )
        };
        let instructions = chain.instructions();
        Self {
            chain,
            starts: chain.blocks.iter().map(start).collect(),
            positions: instructions.zip(1..).collect(),
        }
    }

    pub fn at(&self, instruction: Value) -> Site {
        let block = instruction.block().expect("an instruction of the chain");
        Site { rank: (self.positions[&instruction], 0), ..self.starts[&block].clone() }
    }

    pub fn after(&self, instruction: Value) -> Site {
        Site { rank: (self.positions[&instruction], 1), ..self.at(instruction) }
    }

    /// Before anything that the block does, and after its phis have been saved.
    pub fn after_phis(&self, block: Block) -> Site {
        let first = block.instructions().find(|step| step.opcode() != Some(Opcode::Phi));
        let site = self.at(first.expect("a block has a terminator"));
        Site { rank: (site.rank.0 - 1, usize::MAX), ..site }
    }

    pub fn end(&self, order: usize) -> Site {
        Site {
            block: self.chain.exit.0,
            loops: Vec::new(),
            rank: (usize::MAX, order),
            domain: Modeller::outside(),
        }
    }

    /// Where a phi's scalar is written for the edge from `from`. A latch writes it in every iteration.
    pub fn on_edge(&self, modeller: &Modeller, from: Block, phi: Value) -> Site {
        let (to, rank) = (phi.block().expect("a phi is an instruction"), self.edge_rank(from, phi));
        if !self.chain.has(from) {
            return Site { block: from, loops: Vec::new(), rank, domain: Modeller::outside() };
        }
        let site = Site { rank, ..self.at(from.terminator()) };
        if self.chain.loop_headed_by(to).is_some() {
            return site;
        }
        let loops = site.loops[..self.chain.loops(to).len()].to_vec();
        Site { loops, domain: modeller.assumptions.simplify(modeller.edge(from, to)), ..site }
    }

    /// The rank at which the scalar of a phi in a loop's header gets its next value.
    pub fn next_written(&self, phi: Value) -> (usize, usize) {
        let (inner, ..) = self.chain.recurrence(phi).expect("a phi in a loop's header");
        self.edge_rank(self.chain.entry_and_latch(inner).1, phi)
    }

    /// A phi that takes over another's value is written before that one, so that it needs no copy.
    fn edge_rank(&self, from: Block, phi: Value) -> (usize, usize) {
        const LONGEST_DELAY: usize = 8;
        let follows = |phi: &Value| {
            let (_, _, next) = self.chain.recurrence(*phi)?;
            Some(next)
                .filter(|next| next.opcode() == Some(Opcode::Phi) && next.block() == phi.block())
        };
        let delay = std::iter::successors(follows(&phi), follows).take(LONGEST_DELAY).count();
        let place = (LONGEST_DELAY - delay) * (self.positions.len() + 1) + self.positions[&phi];
        // An edge out of a loop is taken after all its iterations.
        let join = phi.block().expect("a phi is an instruction");
        let left =
            self.chain.loops(from).last().filter(|inner| !self.chain.graph.contains(**inner, join));
        let last = left.map_or(from, |inner| self.chain.entry_and_latch(*inner).1);
        (self.positions.get(&last.terminator()).copied().unwrap_or(0), place)
    }
}
