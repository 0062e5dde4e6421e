//! Keeps LLVM from folding an operation to other bits than the running program would get.
//!
//! Lanes, copies and peeled tiles turn counters into constants, and fused statements hand on the
//! constants that they store. The original computes with the same numbers at run time.

use jscop_detect::folds_otherwise;
use jscop_llvm::{Architecture, Builder, Flag, Function, Opcode, Type, Value};

use crate::target::processor::{UNFUSED, can_fuse};

/// The operation of `model` on other operands, with a result of `lanes` lanes.
pub(crate) fn like(
    builder: &Builder,
    model: Value,
    operands: &[Value],
    lanes: u32,
    keeps_flags: bool,
) -> Value {
    if !folds_otherwise(model) || model.has(Flag::Reassociable) {
        return builder.like(model, operands, lanes, keeps_flags);
    }
    if let (Some(is_fused), &[a, b, addend]) = (fuses(builder, model), operands) {
        return if is_fused {
            builder.intrinsic("llvm.fma", a.ty(), operands)
        } else {
            builder.binary(Opcode::FAdd, builder.binary(Opcode::FMul, a, b), addend)
        };
    }
    // What is a constant in the original stays one, so that LLVM treats both alike.
    let originals = model.operands();
    let varies = |operand: &Value| operand.ty().is_float() && !operand.is_constant();
    let is_hidden = |original: &Value| {
        varies(original) || (original.ty().is_float() && !originals.iter().any(varies))
    };
    let hide = |(operand, original): (&Value, &Value)| {
        if is_hidden(original) { hidden(builder, *operand) } else { *operand }
    };
    let operands: Vec<_> = operands.iter().zip(&originals).map(hide).collect();
    builder.like(model, &operands, lanes, keeps_flags)
}

/// The same floating-point value, of which LLVM knows nothing. It takes no instruction.
pub(crate) fn hidden(builder: &Builder, value: Value) -> Value {
    builder.intrinsic("llvm.arithmetic.fence", value.ty(), &[value])
}

/// A quiet one.
pub(crate) fn nan(builder: &Builder, float: Type) -> Value {
    let function = builder.function();
    builder.cast(
        Opcode::BitCast,
        function.integer(8 * function.bytes_of(float)).constant(-1),
        float,
    )
}

/// Whether `like` makes one instruction of a multiply-add.
pub(crate) fn is_fused(builder: &Builder, operation: Value) -> bool {
    fuses(builder, operation) == Some(true)
}

/// For `llvm.fmuladd`, whether the back end makes one instruction of it, if we know. To say so
/// outright folds exactly, and unlike a hidden operand it costs the hottest loops nothing.
fn fuses(builder: &Builder, operation: Value) -> Option<bool> {
    let function = builder.function();
    if operation.callee()? != "llvm.fmuladd" || function.bytes_of(operation.ty()) < 4 {
        return None;
    }
    match function.architecture() {
        Architecture::AArch64 => Some(true),
        _ if function.is_x86() && function.setting("target-cpu").is_some() => {
            Some(can_fuse(function))
        }
        _ => None,
    }
}

/// Under `-ffp-contract=fast` the back end fuses whatever it can, and AVX-512 always can. So in a
/// version for it, each product is hidden. That would stop LLVM's vectorizers, so this comes after them.
pub(crate) fn keep_products_apart(function: Function) -> bool {
    let instructions = function.blocks().flat_map(|block| block.instructions());
    let is_unfused = function.setting(UNFUSED).is_some();
    let products: Vec<_> =
        instructions.filter(|own| is_unfused && own.opcode() == Some(Opcode::FMul)).collect();
    for product in &products {
        let operands = product.operands();
        Builder::rewrite(function, *product, |builder| {
            hidden(builder, builder.binary(Opcode::FMul, operands[0], operands[1]))
        });
    }
    !products.is_empty()
}
