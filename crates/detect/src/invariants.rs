//! Finds the sizes and pointers that a chain loads, yet that are the same whenever it does.
//!
//! The new code loads them before its checks, and the model takes them for values from outside.
//! That cannot fault, because the original runs each such load once the size guards before it have
//! passed, and those are tested first. Nor can a value go stale: LLVM's alias analysis shows that
//! nothing in the chain writes it.

use std::collections::HashMap;

use jscop_llvm::{Block, Effects, Opcode, Value};

use crate::chains::Chain;
use crate::memory::is_plain_type;

/// Each load is compared with every write, and each step with those before it.
const MAX_STEPS: usize = 256;

/// What the new code does before its checks.
#[derive(Clone)]
pub enum Preliminary {
    /// Repeats one of the region's instructions. From then on, the copy stands for it.
    Repeat { instruction: Value, operands: Vec<Value> },
    /// Takes the original loops unless a size guard has this outcome.
    Expect { condition: Value, outcome: bool },
}

#[derive(Default)]
pub(crate) struct Invariants {
    pub preliminaries: Vec<Preliminary>,
    /// For each invariant instruction, the first that computes the same.
    pub representatives: HashMap<Value, Value>,
}

pub(crate) fn find(chain: &Chain) -> Invariants {
    let instructions = chain.blocks.iter().flat_map(|block| block.instructions());
    let writers: Vec<_> = instructions
        .filter(|instruction| matches!(instruction.opcode(), Some(Opcode::Store | Opcode::Call)))
        .collect();
    let is_unwritten = |load: Value| {
        !writers.iter().any(|writer| chain.graph.function.may_overwrite(*writer, load))
    };
    let mut found = Invariants::default();
    let (mut untested, mut knows_guards, mut has_load) = (Vec::new(), true, false);
    for &block in &chain.blocks {
        let is_certain = knows_guards && chain.dominators.dominates(block, chain.exit.0);
        for instruction in block.instructions() {
            let Some(operands) = found.operands(chain, instruction) else { continue };
            let is_load = instruction.opcode() == Some(Opcode::Load);
            if is_load && !(is_size_or_pointer(instruction) && is_unwritten(instruction)) {
                continue;
            }
            if let Some(twin) = found.twin(instruction, &operands) {
                found.representatives.insert(instruction, twin);
            } else if (is_load && is_certain) || (!is_load && is_pure(instruction)) {
                if is_load {
                    has_load = true;
                    found.preliminaries.append(&mut untested);
                }
                found.representatives.insert(instruction, instruction);
                found.preliminaries.push(Preliminary::Repeat { instruction, operands });
            }
        }
        if chain.graph.is_size_guard(block) {
            let expectation = found.expectation(chain, block);
            knows_guards &= expectation.is_some();
            untested.extend(expectation);
        }
    }
    if has_load { found } else { Invariants::default() }
}

fn is_size_or_pointer(load: Value) -> bool {
    load.is_plain_access() && !load.ty().is_float()
}

fn is_pure(instruction: Value) -> bool {
    instruction.is_speculatable()
        && (instruction.opcode() != Some(Opcode::Call) || instruction.effects() == Effects::None)
}

impl Invariants {
    /// What stands for a value before the chain, if anything does.
    fn outside(&self, chain: &Chain, value: Value) -> Option<Value> {
        let value = chain.underlying(value);
        if chain.home(value).is_none() {
            Some(value)
        } else {
            self.representatives.get(&value).copied()
        }
    }

    fn operands(&self, chain: &Chain, instruction: Value) -> Option<Vec<Value>> {
        let fits = is_plain_type(instruction.ty())
            && instruction.opcode() != Some(Opcode::Phi)
            && self.preliminaries.len() < MAX_STEPS;
        fits.then(|| instruction.operands())?
            .into_iter()
            .map(|operand| self.outside(chain, operand))
            .collect()
    }

    fn twin(&self, instruction: Value, operands: &[Value]) -> Option<Value> {
        self.preliminaries.iter().find_map(|step| match step {
            Preliminary::Repeat { instruction: earlier, operands: theirs }
                if theirs == operands && earlier.is_same_operation(instruction) =>
            {
                Some(*earlier)
            }
            _ => None,
        })
    }

    fn expectation(&self, chain: &Chain, guard: Block) -> Option<Preliminary> {
        Some(Preliminary::Expect {
            condition: self.outside(chain, guard.condition()?)?,
            outcome: chain.graph.usual_successors(guard)[0] == guard.successors()[0],
        })
    }
}
