//! The instructions of a region that are the same whenever it runs them.

use std::collections::HashMap;

use jscop_llvm::{Block, Opcode, Value};

use crate::control::region::RegionCfg;
use crate::ir::instructions::is_plain_type;
use crate::types::checks::Preliminary;

/// Each load is compared with every write, and each step with those before it.
const MAX_STEPS: usize = 256;

#[derive(Default)]
pub(crate) struct Invariants {
    pub preliminaries: Vec<Preliminary>,
    /// For each invariant instruction, the first that computes the same.
    pub representatives: HashMap<Value, Value>,
    /// For loads of a pointer that the region may swap with another, the first load of that cell. It
    /// is repeated before the region, where it gives the pointer's first value.
    pub first_values: HashMap<Value, Value>,
    /// The instructions that only a run-time check can show to be invariant: the lengths of rows.
    pub row_lengths: Vec<Value>,
}

impl Invariants {
    /// The block of a value that the region computes, and that cannot be had before it.
    pub fn home(&self, region: &RegionCfg, value: Value) -> Option<Block> {
        region.block_of(value).filter(|_| !self.representatives.contains_key(&value))
    }

    /// What stands for a value before the region, if anything does.
    pub fn outside(&self, region: &RegionCfg, value: Value) -> Option<Value> {
        let value = region.behind_phis(value);
        if region.block_of(value).is_none() {
            Some(value)
        } else {
            self.representatives.get(&value).copied()
        }
    }

    pub(super) fn operands(&self, region: &RegionCfg, instruction: Value) -> Option<Vec<Value>> {
        let fits = is_plain_type(instruction.ty())
            && instruction.opcode() != Some(Opcode::Phi)
            && self.preliminaries.len() < MAX_STEPS;
        fits.then(|| instruction.operands())?
            .into_iter()
            .map(|operand| self.outside(region, operand))
            .collect()
    }

    pub(super) fn duplicated(&self, instruction: Value, operands: &[Value]) -> Option<Value> {
        let is_fixed =
            |step| self.representatives.contains_key(step) || self.first_values.contains_key(step);
        self.preliminaries.iter().find_map(|step| match step {
            Preliminary::Repeat { instruction: earlier, operands: theirs }
                if theirs == operands
                    && earlier.is_same_operation(instruction)
                    && is_fixed(earlier) =>
            {
                Some(*earlier)
            }
            _ => None,
        })
    }

    pub(super) fn expectation(&self, region: &RegionCfg, branch: Block) -> Option<Preliminary> {
        Some(Preliminary::Expect {
            condition: self.outside(region, branch.condition()?)?,
            outcome: region.successors(branch)[0] == branch.successors()[0],
        })
    }
}
