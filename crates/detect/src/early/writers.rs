//! What LLVM's alias analysis says of a region's writes. Its answers hold for any two iterations.

use std::collections::HashSet;

use itertools::Itertools;
use jscop_llvm::{Block, Effects, Opcode, Value};

use crate::control::region::RegionCfg;
use crate::early::invariants::Invariants;
use crate::ir::calls;
use crate::ir::instructions::is_plain_write;

/// The stores of a region, and its calls that may write anything.
pub(super) struct Writers<'a> {
    region: &'a RegionCfg<'a>,
    all: Vec<Value>,
}

impl<'a> Writers<'a> {
    pub fn new(region: &'a RegionCfg<'a>) -> Self {
        let is_writer = |step: &Value| match step.opcode() {
            Some(Opcode::Call) => {
                calls::effects(*step) != Effects::None && !region.graph.is_debug_call(*step)
            }
            opcode => opcode == Some(Opcode::Store),
        };
        Self { region, all: region.instructions().filter(is_writer).collect() }
    }

    /// Those that may write what the load reads.
    pub fn suspects(&self, load: Value) -> impl Iterator<Item = Value> {
        let function = self.region.graph.function;
        self.all.iter().copied().filter(move |writer| function.may_overwrite(*writer, load))
    }

    /// The address of each store.
    pub fn targets(&self) -> impl Iterator<Item = Value> {
        let stores = self.all.iter().filter(|writer| writer.opcode() == Some(Opcode::Store));
        stores.map(|store| store.operands()[1])
    }
}

pub(crate) fn plain_writes(region: &RegionCfg) -> Vec<Value> {
    region.instructions().filter(|step| is_plain_write(*step)).collect()
}

/// Whether the region may change a pointer that it loads.
pub(super) fn may_write_pointers(region: &RegionCfg) -> bool {
    let loads = region
        .instructions()
        .filter(|load| load.opcode() == Some(Opcode::Load) && load.ty().is_pointer());
    loads
        .cartesian_product(plain_writes(region))
        .any(|(load, write)| region.graph.function.may_overwrite(write, load))
}

/// An invariant load that a store may change, and that goes into a row's length or into a branch.
pub(super) fn overwritable_input(region: &RegionCfg, known: &Invariants) -> Option<Value> {
    let mut worklist = known.row_lengths.clone();
    let tested = |block: &Block| block.condition().or_else(|| Some(block.cases()?.0));
    worklist.extend(region.blocks.iter().filter_map(tested));
    let (writes, mut seen) = (plain_writes(region), HashSet::new());
    while let Some(value) = worklist.pop() {
        if region.block_of(value).is_none() || !seen.insert(value) {
            continue;
        }
        if value.opcode() == Some(Opcode::Load)
            && known.home(region, value).is_none()
            && writes.iter().any(|write| region.graph.function.may_overwrite(*write, value))
        {
            return Some(value);
        }
        worklist.extend(value.operands());
    }
    None
}
