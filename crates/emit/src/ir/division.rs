//! Keeps divisions of short vectors from dividing what is in the rest of the register.
//!
//! The back end fills up a vector that is too short for a register, mostly with zeros, and `0 / 0`
//! raises a flag. LLVM's vectorizers make such vectors of our scalar code too, so this comes after them.

use jscop_llvm::{Builder, Flag, Function, Opcode};

use crate::ir::rounding::hidden;

const LEAST_REGISTER_BYTES: u32 = 16;

/// Repeats the lanes of each short division until they fill a register. Returns whether there was one.
pub(crate) fn fill_divisions(function: Function) -> bool {
    let instructions = function.blocks().flat_map(|block| block.instructions());
    let divisions = instructions
        .filter(|own| own.opcode() == Some(Opcode::FDiv) && own.ty().is_vector())
        .filter(|own| !own.has(Flag::Reassociable));
    let with_lanes = divisions.filter_map(|division| {
        let (element, lanes) = division.ty().lanes();
        let filled =
            lanes.next_power_of_two().max(LEAST_REGISTER_BYTES / function.bytes_of(element));
        (filled != lanes).then_some((division, lanes, filled))
    });
    let short: Vec<_> = with_lanes.collect();
    for &(division, lanes, filled) in &short {
        Builder::rewrite(function, division, |builder| {
            let repeated = |operand| {
                let sources = (0..filled).map(|lane| (lane % lanes).into());
                hidden(builder, builder.shuffle(operand, sources))
            };
            let operands: Vec<_> = division.operands().into_iter().map(repeated).collect();
            let quotients = hidden(builder, builder.binary(Opcode::FDiv, operands[0], operands[1]));
            builder.shuffle(quotients, 0..lanes.into())
        });
    }
    !short.is_empty()
}
