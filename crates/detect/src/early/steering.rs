//! The values that decide where a region goes and what it accesses. Only those are worth a
//! run-time check to make them invariant.

use std::collections::HashSet;

use jscop_llvm::{Block, Opcode, Value};

use crate::control::region::RegionCfg;
use crate::ir::instructions::is_fill_or_copy;

pub(super) struct Steering {
    /// What addresses and branches are computed from.
    pub all: HashSet<Value>,
    /// The same, but for the branches that a statement can hold.
    pub vital: HashSet<Value>,
}

impl Steering {
    pub fn new(region: &RegionCfg) -> Self {
        let sources = |mut worklist: Vec<Value>| {
            let mut found = HashSet::new();
            while let Some(value) = worklist.pop() {
                if region.block_of(value).is_some() && found.insert(value) {
                    worklist.extend(value.operands());
                }
            }
            found
        };
        let is_predicate = |step: &Value| {
            step.block().filter(|block| block.terminator() == *step).is_some_and(|block| {
                let stays = |to: Block| region.loops(to).starts_with(region.loops(block));
                region.bias(block).is_none() && region.successors(block).into_iter().all(stays)
            })
        };
        let all = sources(region.instructions().flat_map(steering_operands).collect());
        let vital =
            region.instructions().filter(|step| !is_predicate(step)).flat_map(steering_operands);
        Self { all, vital: sources(vital.collect()) }
    }
}

fn steering_operands(instruction: Value) -> Vec<Value> {
    match instruction.opcode() {
        Some(Opcode::Load | Opcode::Store) => instruction.operands().pop().into_iter().collect(),
        Some(Opcode::Br) => instruction.block().and_then(Block::condition).into_iter().collect(),
        _ if is_fill_or_copy(instruction) => instruction.operands(),
        _ => Vec::new(),
    }
}
