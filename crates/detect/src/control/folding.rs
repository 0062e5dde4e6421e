//! Loops in which LLVM may compute a floating-point operation itself, to other bits.

use std::collections::HashSet;

use jscop_llvm::{Flag, Loop, Opcode, Value};

use crate::control::graph::Graph;
use crate::control::region::RegionCfg;
use crate::control::size_tests::sizes_of;
use crate::ir::floats::{folds_otherwise, intrinsic_name, takes_floats};
use crate::ir::instructions::base_of;
use crate::types::refusal::{Result, refuse};

/// LLVM does not unroll a nest with more iterations than this in full, even in the widest vectors.
const MAX_UNROLLED: i128 = 4096;
const MAX_INGREDIENTS: usize = 64;

/// Refuses a region in which LLVM itself may come to fold such an operation.
///
/// The new code always computes it at run time. But after our pass LLVM still vectorizes and unrolls
/// the original loops, and where their trip counts are constants, so are the counters of some
/// iterations. Nobody can tell beforehand which, so only those loops give the bits of clang's build.
pub(crate) fn screen(region: &RegionCfg) -> Result<()> {
    for operation in region.instructions().filter(|step| folds_otherwise(*step)) {
        let mut operands = operation.operands();
        if intrinsic_name(operation).is_some_and(|name| name == "fmuladd") {
            operands.pop();
        }
        let mut seen = HashSet::new();
        if !operation.has(Flag::Reassociable)
            && operands.into_iter().all(|part| may_become_constant(region.graph, part, &mut seen))
        {
            let reason = "LLVM may compute this operation on counters itself, to other bits than \
                          the program would; a table of its values would help";
            return refuse(operation, reason);
        }
    }
    Ok(())
}

fn may_become_constant(graph: &Graph, value: Value, seen: &mut HashSet<Value>) -> bool {
    let Some(block) = value.block() else { return value.is_constant() };
    if !seen.insert(value) || seen.len() > MAX_INGREDIENTS {
        return seen.len() <= MAX_INGREDIENTS;
    }
    let may_fold = match (value.opcode(), graph.function.loop_headed_by(block)) {
        (Some(Opcode::Phi), Some(inner)) => iterations(graph, inner)
            .is_some_and(|count| count <= MAX_UNROLLED || graph.height(inner) == 1),
        (Some(Opcode::Load), _) => base_of(value.operands()[0]).is_constant_table(),
        (Some(Opcode::Call), _) => takes_floats(value) || intrinsic_name(value).is_some(),
        (opcode, _) => opcode != Some(Opcode::Alloca),
    };
    may_fold && value.operands().into_iter().all(|part| may_become_constant(graph, part, seen))
}

/// Roughly those of the longest way through the nest, if all its trip counts are constants.
fn iterations(graph: &Graph, outer: Loop) -> Option<i128> {
    let test = graph.entry_and_latch(outer)?.1.condition()?;
    let starts = outer.header().phis().flat_map(Value::operands);
    let ends = test.operands().into_iter().chain(starts).filter_map(Value::as_integer);
    let own = ends.map(i128::abs).max().filter(|_| sizes_of(graph, outer).is_empty())?;
    let mut inner = graph.children(Some(outer)).map(|inner| iterations(graph, inner));
    Some(own.saturating_mul(inner.try_fold(1, |most, count| Some(count?.max(most)))?))
}
