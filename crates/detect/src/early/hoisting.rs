//! Walks a region in order, and repeats before it each instruction that is invariant and safe there.

use jscop_llvm::{Block, Opcode, Value};

use crate::control::region::RegionCfg;
use crate::early::invariants::Invariants;
use crate::early::progress::Progress;
use crate::early::proofs::{EarlyReads, NoFault, Prover, Unchanged};
use crate::early::stage::Stage;
use crate::ir::floats::{Harmless, harmless};
use crate::ir::instructions::is_pure;
use crate::types::checks::Preliminary;

pub(super) fn find(region: &RegionCfg) -> (Invariants, EarlyReads) {
    let mut walk = Walk {
        region,
        prover: Prover::new(region),
        progress: Progress::new(region),
        found: Invariants::default(),
        reads: EarlyReads::default(),
    };
    for &block in &region.blocks {
        block.instructions().for_each(|instruction| walk.visit(instruction, block));
        walk.progress.leave(block, &walk.found);
    }
    // With no load among them, LLVM has hoisted all that is worth it.
    if walk.reads.iter().next().is_some() { (walk.found, walk.reads) } else { Default::default() }
}

struct Walk<'a> {
    region: &'a RegionCfg<'a>,
    prover: Prover<'a>,
    progress: Progress<'a>,
    found: Invariants,
    reads: EarlyReads,
}

impl Walk<'_> {
    fn visit(&mut self, instruction: Value, block: Block) {
        self.progress.reach(instruction, self.reads.awaits_check(Stage::Preliminaries));
        let Some(operands) = self.found.operands(self.region, instruction) else {
            return self.visit_row_length(instruction);
        };
        let is_load = instruction.opcode() == Some(Opcode::Load);
        if is_load && (!instruction.is_plain_access() || instruction.ty().is_float()) {
            return;
        }
        if let Some(first) = self.found.duplicated(instruction, &operands) {
            self.visit_duplicate(instruction, first, &operands);
        } else if is_load {
            self.visit_load(instruction, operands[0]);
        } else if is_pure(instruction) {
            self.visit_operation(instruction, operands, block);
        }
    }

    fn visit_duplicate(&mut self, instruction: Value, first: Value, operands: &[Value]) {
        if self.found.first_values.contains_key(&first) {
            self.found.first_values.insert(instruction, first);
            return;
        }
        if instruction.opcode() == Some(Opcode::Load) {
            let proved = self.prover.duplicate(instruction, operands[0], first, &self.reads);
            let Some(read) = proved else { return };
            self.reads.add(read);
        }
        self.found.representatives.insert(instruction, first);
    }

    fn visit_load(&mut self, load: Value, pointer: Value) {
        let proved = self.prover.invariant(load, pointer, &self.progress, &self.found);
        let Some((read, steps)) = proved else { return };
        self.reads.add(read);
        if let NoFault::ReadBefore(earlier) = read.no_fault {
            self.found.representatives.insert(load, earlier);
            return;
        }
        self.progress.commit(steps, &mut self.found);
        let found = &mut self.found;
        found
            .preliminaries
            .push(Preliminary::Repeat { instruction: load, operands: vec![pointer] });
        match read.unchanged {
            Unchanged::FirstValueOnly => found.first_values.insert(load, load),
            Unchanged::NoWriter | Unchanged::Checked => found.representatives.insert(load, load),
        };
    }

    /// An operation that the original does not get to must leave no floating-point flag behind.
    fn visit_operation(&mut self, instruction: Value, operands: Vec<Value>, block: Block) {
        if harmless(instruction) != Harmless::Always {
            if !self.progress.is_certain(block, &self.found) {
                return;
            }
            self.progress.commit(Vec::new(), &mut self.found);
        }
        self.found.representatives.insert(instruction, instruction);
        self.found.preliminaries.push(Preliminary::Repeat { instruction, operands });
    }

    /// The first row's length stands for all, which a probe is to confirm.
    fn visit_row_length(&mut self, length: Value) {
        let proved = self.prover.first_row_ends(length, &self.progress, &self.found);
        let Some((ends, steps)) = proved else { return };
        ends.into_iter().for_each(|end| self.reads.add(end));
        self.progress.commit(steps, &mut self.found);
        self.found.representatives.insert(length, length);
        self.found.row_lengths.push(length);
    }
}
