//! The point of each instruction of a region, and of the writes that stand for its phis.

use std::collections::HashMap;

use jscop_llvm::{Block, Opcode, Value};

use crate::domains::modeller::Modeller;
use crate::early::HoistedRegion;
use crate::types::cells::ProgramPoint;

pub(crate) struct ProgramPoints<'a> {
    region: &'a HoistedRegion<'a>,
    starts: HashMap<Block, ProgramPoint>,
    /// From 1: the writes on the edge into the region come before them all.
    positions: HashMap<Value, usize>,
}

impl<'a> ProgramPoints<'a> {
    pub fn new(modeller: &Modeller<'a>) -> Self {
        let region = modeller.region;
        let start = |block: &Block| {
            let loops =
                region.loops(*block).iter().map(|inner| (inner.header().terminator(), 0)).collect();
            (
                *block,
                ProgramPoint {
                    block: *block,
                    loops,
                    rank: (0, 0),
                    domain: modeller.assumptions.simplify(modeller.domain(*block)),
                },
            )
        };
        let instructions = region.instructions();
        Self {
            region,
            starts: region.blocks.iter().map(start).collect(),
            positions: instructions.zip(1..).collect(),
        }
    }

    pub fn at(&self, instruction: Value) -> ProgramPoint {
        let block = instruction.block().expect("an instruction of the region");
        ProgramPoint { rank: (self.positions[&instruction], 0), ..self.starts[&block].clone() }
    }

    pub fn after(&self, instruction: Value) -> ProgramPoint {
        ProgramPoint { rank: (self.positions[&instruction], 1), ..self.at(instruction) }
    }

    /// Before anything that the block does, and after its phis have been saved.
    pub fn after_phis(&self, block: Block) -> ProgramPoint {
        let first = block.instructions().find(|step| step.opcode() != Some(Opcode::Phi));
        let point = self.at(first.expect("a block has a terminator"));
        ProgramPoint { rank: (point.rank.0 - 1, usize::MAX), ..point }
    }

    pub fn end(&self, order: usize) -> ProgramPoint {
        ProgramPoint {
            block: self.region.exit.0,
            loops: Vec::new(),
            rank: (usize::MAX, order),
            domain: Modeller::outside(),
        }
    }

    /// Where a phi's scalar is written for the edge from `from`. A latch writes it in every iteration.
    pub fn on_edge(&self, modeller: &Modeller, from: Block, phi: Value) -> ProgramPoint {
        let (to, rank) = (phi.block().expect("a phi is an instruction"), self.edge_rank(from, phi));
        if !self.region.has(from) {
            return ProgramPoint {
                block: from,
                loops: Vec::new(),
                rank,
                domain: Modeller::outside(),
            };
        }
        let point = ProgramPoint { rank, ..self.at(from.terminator()) };
        if self.region.loop_headed_by(to).is_some() {
            return point;
        }
        let loops = point.loops[..self.region.loops(to).len()].to_vec();
        ProgramPoint {
            loops,
            domain: modeller.assumptions.simplify(modeller.edge(from, to)),
            ..point
        }
    }

    /// The rank at which the scalar of a phi in a loop's header gets its next value.
    pub fn next_written(&self, phi: Value) -> (usize, usize) {
        let (inner, ..) = self.region.recurrence(phi).expect("a phi in a loop's header");
        self.edge_rank(self.region.entry_and_latch(inner).1, phi)
    }

    /// A phi that takes over another's value is written before that one, so that it needs no copy.
    fn edge_rank(&self, from: Block, phi: Value) -> (usize, usize) {
        const LONGEST_DELAY: usize = 8;
        let follows = |phi: &Value| {
            let (_, _, next) = self.region.recurrence(*phi)?;
            Some(next)
                .filter(|next| next.opcode() == Some(Opcode::Phi) && next.block() == phi.block())
        };
        let delay = std::iter::successors(follows(&phi), follows).take(LONGEST_DELAY).count();
        let place = (LONGEST_DELAY - delay) * (self.positions.len() + 1) + self.positions[&phi];
        // An edge out of a loop is taken after all its iterations.
        let join = phi.block().expect("a phi is an instruction");
        let left = self
            .region
            .loops(from)
            .last()
            .filter(|inner| !self.region.graph.contains(**inner, join));
        let last = left.map_or(from, |inner| self.region.entry_and_latch(*inner).1);
        (self.positions.get(&last.terminator()).copied().unwrap_or(0), place)
    }
}
