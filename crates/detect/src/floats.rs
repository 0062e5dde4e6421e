//! What a floating-point operation does besides giving its value, and where LLVM may compute that
//! value otherwise than the program would.

use std::collections::HashSet;

use jscop_llvm::{Flag, Loop, Opcode, Value};

use crate::chains::{Chain, base_of};
use crate::graph::Graph;
use crate::size_guards::sizes_of;
use crate::{Result, refuse};

/// Intrinsics that only move bits about.
const SILENT: [&str; 4] = ["fabs", "copysign", "is.fpclass", "arithmetic.fence"];
/// Intrinsics whose instructions may signal an invalid operation on a quiet NaN.
const ORDERING: [&str; 6] = ["minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum"];
/// The other intrinsics whose result IEEE 754 defines to the last bit.
const EXACT: [&str; 16] = [
    "canonicalize",
    "ceil",
    "floor",
    "fma",
    "fptosi.sat",
    "fptoui.sat",
    "llrint",
    "llround",
    "lrint",
    "lround",
    "nearbyint",
    "rint",
    "round",
    "roundeven",
    "sqrt",
    "trunc",
];
/// LLVM does not unroll a nest with more iterations than this in full, even in the widest vectors.
const MAX_UNROLLED: i128 = 4096;
const MAX_INGREDIENTS: usize = 64;

/// On which operands an operation is sure to raise no exception flag, and to leave `errno` alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Harmless {
    Always,
    /// If any of the floating-point ones is a quiet NaN. The result is one too, as a rule.
    OnAnyNan,
    /// If all the floating-point ones are zero.
    OnZeros,
}

fn intrinsic(instruction: Value) -> Option<String> {
    Some(instruction.callee()?.strip_prefix("llvm.")?.to_owned())
}

fn takes_floats(instruction: Value) -> bool {
    instruction.operands().iter().any(|operand| operand.ty().is_float())
}

pub fn harmless(instruction: Value) -> Harmless {
    use Opcode::*;
    let name = intrinsic(instruction).unwrap_or_default();
    match instruction.opcode() {
        Some(FAdd | FSub | FMul | FDiv | FRem | FPTrunc | FPExt) => Harmless::OnAnyNan,
        Some(FCmp | FPToSI | FPToUI) => Harmless::OnZeros,
        Some(Call) if takes_floats(instruction) && !SILENT.contains(&name.as_str()) => {
            let passes_nan = instruction.ty().is_float() && !ORDERING.contains(&name.as_str());
            if passes_nan { Harmless::OnAnyNan } else { Harmless::OnZeros }
        }
        _ => Harmless::Always,
    }
}

/// Whether LLVM, given constant operands, may get other bits than the running program would. It
/// calls the compiler's own math library, rewrites powers, and rounds a multiply-add twice or once
/// without regard to the target.
pub fn folds_otherwise(instruction: Value) -> bool {
    let name = intrinsic(instruction).unwrap_or_default();
    instruction.opcode() == Some(Opcode::Call)
        && takes_floats(instruction)
        && !SILENT.iter().chain(&ORDERING).chain(&EXACT).any(|exact| *exact == name)
}

/// Refuses a chain in which LLVM itself may come to fold such an operation.
///
/// The new code always computes it at run time. But after our pass LLVM still vectorizes and unrolls
/// the original loops, and where their trip counts are constants, so are the counters of some
/// iterations. Nobody can tell beforehand which, so only those loops give the bits of clang's build.
pub(crate) fn screen(chain: &Chain) -> Result<()> {
    for operation in chain.instructions().filter(|step| folds_otherwise(*step)) {
        let mut operands = operation.operands();
        if intrinsic(operation).is_some_and(|name| name == "fmuladd") {
            operands.pop();
        }
        let mut seen = HashSet::new();
        if !operation.has(Flag::Reassociable)
            && operands.into_iter().all(|part| may_become_constant(chain.graph, part, &mut seen))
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
        (Some(Opcode::Call), _) => takes_floats(value) || intrinsic(value).is_some(),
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
