//! The kinds of instructions and types that several layers tell apart.

use jscop_llvm::{Effects, Function, Opcode, Predicate, Type, Value};

use crate::ir::calls;

pub(crate) fn is_plain_type(ty: Type) -> bool {
    ty.is_float() || ty.is_pointer() || ty.integer_bits().is_some_and(|bits| bits <= 64)
}

/// The pointer that an address is an offset from.
pub(crate) fn base_of(mut address: Value) -> Value {
    while address.indexed_type().is_some() {
        address = address.operands()[0];
    }
    address
}

pub(crate) fn is_fill_or_copy(instruction: Value) -> bool {
    instruction
        .callee()
        .is_some_and(|name| ["llvm.memset", "llvm.memcpy", "llvm.memmove"].contains(&name.as_str()))
}

/// Whether it is a write that the model knows the cells of.
pub(crate) fn is_plain_write(instruction: Value) -> bool {
    instruction.opcode() == Some(Opcode::Store) || is_fill_or_copy(instruction)
}

/// Whether it accesses no memory, and is harmless on any operands.
pub(crate) fn is_pure(instruction: Value) -> bool {
    instruction.opcode() != Some(Opcode::Load)
        && instruction.is_speculatable()
        && (instruction.opcode() != Some(Opcode::Call)
            || calls::effects(instruction) == Effects::None)
}

/// What a `getelementptr` adds, in bytes: a constant, and each index times its step.
pub(crate) fn steps_of(function: Function, pointer: Value) -> Option<(i128, Vec<(Value, i128)>)> {
    let (mut stepped, mut constant, mut steps) = (pointer.indexed_type()?, 0, Vec::new());
    for (position, index) in pointer.operands()[1..].iter().enumerate() {
        let field = index.as_integer().and_then(|field| u32::try_from(field).ok()).unwrap_or(0);
        if position > 0 {
            let offset = function.offset_of(stepped, field);
            stepped = stepped.member(field)?;
            if let Some(offset) = offset {
                constant += i128::from(offset);
                continue;
            }
        }
        steps.push((*index, function.size_of(stepped)?.into()));
    }
    Some((constant, steps))
}

pub(crate) fn operation_name(instruction: Value) -> String {
    let intrinsic =
        instruction.callee().and_then(|name| Some(name.strip_prefix("llvm.")?.to_owned()));
    intrinsic.unwrap_or_else(|| instruction.opcode_name())
}

/// The loads of two neighbouring pointers, if the instruction subtracts them or tests their equality.
pub(crate) fn ends_of(instruction: Value) -> Option<[Value; 2]> {
    let pointer = |operand: Value| match instruction.opcode()? {
        Opcode::Sub => (operand.opcode() == Some(Opcode::PtrToInt)).then(|| operand.operands()[0]),
        Opcode::ICmp => {
            matches!(instruction.predicate(), Predicate::EQ | Predicate::NE).then_some(operand)
        }
        _ => None,
    };
    let is_loaded = |end: &Value| {
        end.opcode() == Some(Opcode::Load) && end.ty().is_pointer() && end.is_plain_access()
    };
    let [a, b] = instruction.operands()[..] else { return None };
    let [a, b] = [pointer(a).filter(is_loaded)?, pointer(b).filter(is_loaded)?];
    (struct_of(a) == struct_of(b)).then_some([a, b])
}

/// The address of a load without the offset of a field.
fn struct_of(load: Value) -> Value {
    let address = load.operands()[0];
    match address.operands()[..] {
        [object, offset] if address.indexed_type().is_some() && offset.is_constant() => object,
        _ => address,
    }
}
