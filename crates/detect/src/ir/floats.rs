//! What a floating-point operation does besides giving its value, and where LLVM may compute that
//! value otherwise than the program would.

use jscop_llvm::{Opcode, Value};

use crate::ir::calls::is_square_root;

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

/// On which operands an operation is sure to raise no exception flag, and to leave `errno` alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Harmless {
    Always,
    /// If any of the floating-point ones is a quiet NaN. The result is one too, as a rule.
    OnAnyNan,
    /// If all the floating-point ones are zero.
    OnZeros,
}

pub(crate) fn intrinsic_name(instruction: Value) -> Option<String> {
    Some(instruction.callee()?.strip_prefix("llvm.")?.to_owned())
}

pub(crate) fn takes_floats(instruction: Value) -> bool {
    instruction.operands().iter().any(|operand| operand.ty().is_float())
}

pub fn harmless(instruction: Value) -> Harmless {
    use Opcode::*;
    let name = intrinsic_name(instruction).unwrap_or_default();
    match instruction.opcode() {
        Some(FAdd | FSub | FMul | FDiv | FRem | FPTrunc | FPExt) => Harmless::OnAnyNan,
        Some(FCmp | FPToSI | FPToUI) => Harmless::OnZeros,
        Some(Call) if takes_floats(instruction) && !SILENT.contains(&name.as_str()) => {
            // The library's square root is guarded by a comparison with zero.
            let compares =
                ORDERING.contains(&name.as_str()) || name.is_empty() && is_square_root(instruction);
            let passes_nan = instruction.ty().is_float() && !compares;
            if passes_nan { Harmless::OnAnyNan } else { Harmless::OnZeros }
        }
        _ => Harmless::Always,
    }
}

/// Whether LLVM, given constant operands, may get other bits than the running program would. It
/// calls the compiler's own math library, rewrites powers, and rounds a multiply-add twice or once
/// without regard to the target.
pub fn folds_otherwise(instruction: Value) -> bool {
    let name = intrinsic_name(instruction).unwrap_or_default();
    instruction.opcode() == Some(Opcode::Call)
        && takes_floats(instruction)
        && !SILENT.iter().chain(&ORDERING).chain(&EXACT).any(|exact| *exact == name)
}
