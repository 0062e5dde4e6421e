//! The text for a region's control flow, and for what is computed before it.

use itertools::Itertools;
use jscop_llvm::Block;

use crate::control::graph::Bias;
use crate::control::region::RegionCfg;
use crate::dump::labels::Labels;
use crate::early::HoistedRegion;
use crate::early::proofs::{EarlyRead, NoFault, Unchanged};
use crate::ir::instructions::operation_name;
use crate::types::checks::Preliminary;

pub(super) fn blocks(labels: &Labels, region: &RegionCfg) -> Vec<String> {
    let line = |&block: &Block| {
        let next = region.successors(block).into_iter().map(|to| labels.block(to)).join(", ");
        let is_assumed = region.assumed_edges().iter().any(|(from, _)| *from == block);
        let notes = [
            region.loop_headed_by(block).map(|_| "header"),
            region.opaque_loop(block).map(|_| "in a loop that follows its data"),
            is_assumed.then_some("assumed not to skip its loop"),
            region.bias(block).map(|bias| match bias {
                Bias::Size => "assumed not to meet a tiny size",
                Bias::Error => "assumed not to meet an error",
                Bias::Impossible => "any other way is undefined",
            }),
        ];
        let notes = notes.into_iter().flatten().map(|note| format!("; {note}")).join("");
        let indent = "  ".repeat(region.loops(block).len());
        format!("{indent}{} -> {next}{notes}", labels.block(block))
    };
    region.blocks.iter().map(line).collect()
}

pub(super) fn hoisted(labels: &Labels, region: &HoistedRegion) -> Vec<String> {
    let steps = region.invariants.preliminaries.iter().map(|step| match step {
        Preliminary::Repeat { instruction, operands } => {
            let (own, name) = (labels.value(*instruction), operation_name(*instruction));
            format!("{own} = {name} {}", labels.values(operands))
        }
        Preliminary::Expect { condition, outcome } => {
            format!("expect {} to be {outcome}", labels.value(*condition))
        }
    });
    steps.chain(region.early_reads.iter().map(|read| early_read(labels, read))).collect()
}

pub(super) fn early_read(labels: &Labels, read: &EarlyRead) -> String {
    let no_fault = match read.no_fault {
        NoFault::AlwaysValid => "its address is always valid".into(),
        NoFault::ReadBefore(load) => format!("{} has read it", labels.value(load)),
        NoFault::Reached => "the original reaches it".into(),
        NoFault::InOrder => "it is made in the original's order".into(),
        NoFault::Modelled => "the model says that it is made".into(),
    };
    let unchanged = match read.unchanged {
        Unchanged::NoWriter => "nothing writes it",
        Unchanged::Checked => "a check shows that nothing writes it",
        Unchanged::FirstValueOnly => "only its first value counts",
    };
    format!("early read {}: {no_fault}; {unchanged}", labels.value(read.load))
}
