//! The same bytes as another type, on a little-endian target.

use jscop_llvm::{Opcode, Type, Value};

use crate::ir::arithmetic::Arithmetic;

/// The bytes of the pieces in a row, from the byte `start` on. They all have one type.
pub(crate) fn reinterpret(
    arithmetic: &Arithmetic,
    pieces: Vec<Value>,
    start: i128,
    ty: Type,
) -> Value {
    let (builder, function) = (arithmetic.builder, arithmetic.builder.function());
    let lanes = pieces.iter().map(|piece| piece.ty().lanes().1).max().unwrap_or(1);
    let bits = |ty: Type| ty.integer_bits().unwrap_or(8 * function.bytes_of(ty));
    let integer = |bits: u32| function.integer(bits).vector(lanes);
    let piece_type = pieces[0].ty().lanes().0;
    let (each, all) = (bits(piece_type), bits(piece_type) * pieces.len() as u32);
    let shift = |opcode, value, by: i128| {
        builder.binary(opcode, value, builder.splat(function.integer(all).constant(by), lanes))
    };
    let placed = (0..).zip(pieces).map(|(number, piece)| {
        let opcode = if piece_type.is_pointer() { Opcode::PtrToInt } else { Opcode::BitCast };
        let piece = builder.cast(opcode, builder.splat(piece, lanes), integer(each));
        shift(
            Opcode::Shl,
            builder.cast(Opcode::ZExt, piece, integer(all)),
            number * i128::from(each),
        )
    });
    let whole = placed.reduce(|low, high| builder.binary(Opcode::Or, low, high)).expect("a piece");
    let own = builder.resize(shift(Opcode::LShr, whole, 8 * start), integer(bits(ty)));
    builder.cast(
        if ty.is_pointer() { Opcode::IntToPtr } else { Opcode::BitCast },
        own,
        ty.vector(lanes),
    )
}
