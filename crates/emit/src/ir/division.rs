//! Keeps vector divisions from dividing by the zeros in lanes that have no work, which raises flags.
//!
//! Such lanes fill up a vector that is too short for a register, and a masked load leaves them. LLVM's
//! vectorizers make both of our scalar code too, so this comes after them.

use jscop_llvm::{Builder, Flag, Function, Opcode, Value};

use crate::ir::rounding::hidden;

const LEAST_REGISTER_BYTES: u32 = 16;

/// Returns whether it changed any.
pub(crate) fn fill_divisions(function: Function) -> bool {
    let instructions = function.blocks().flat_map(|block| block.instructions());
    let divisions = instructions
        .filter(|own| own.opcode() == Some(Opcode::FDiv) && own.ty().is_vector())
        .filter(|own| !own.has(Flag::Reassociable));
    let whole_lanes = |division: &Value| {
        let (element, lanes) = division.ty().lanes();
        lanes.next_power_of_two().max(LEAST_REGISTER_BYTES / function.bytes_of(element))
    };
    let has_gaps = |own: &Value| {
        whole_lanes(own) != own.ty().lanes().1 || mask_of(own.operands()[1]).is_some()
    };
    let gapped: Vec<_> = divisions.filter(has_gaps).collect();
    for division in &gapped {
        let (operands, filled) = (division.operands(), whole_lanes(division));
        Builder::rewrite(function, *division, |builder| {
            let ((element, lanes), divisor) = (division.ty().lanes(), operands[1]);
            let one = builder.cast(Opcode::UIToFP, function.integer(1).constant(1), element);
            let ones = builder.splat(one, lanes);
            let divisor =
                mask_of(divisor).map_or(divisor, |mask| builder.select(mask, divisor, ones));
            let [dividend, divisor] = [operands[0], divisor].map(|operand| {
                hidden(
                    builder,
                    builder.shuffle(operand, (0..filled).map(|lane| (lane % lanes).into())),
                )
            });
            let quotients = hidden(builder, builder.binary(Opcode::FDiv, dividend, divisor));
            builder.shuffle(quotients, 0..lanes.into())
        });
    }
    !gapped.is_empty()
}

/// If the value is a masked load's.
fn mask_of(value: Value) -> Option<Value> {
    let name = value.callee()?;
    ["llvm.masked.load", "llvm.masked.gather"].contains(&name.as_str()).then(|| value.operands()[1])
}
