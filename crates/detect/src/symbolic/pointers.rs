//! Addresses as a base and a polynomial of bytes.

use jscop_llvm::{Block, Flag, Function, Opcode, Value};

use crate::assumptions::parameter_names;
use crate::integers::Symbolic;

use super::{Evaluated, Evaluator};

impl Evaluator<'_> {
    /// An integer keeps the base of the pointer that it was made from. It can be turned back unless
    /// a parameter, such as the distance between two arrays, may have moved it into another array.
    pub(super) fn cast_address(&mut self, cast: Value, block: Block) -> Evaluated {
        let operand = self.pointer(cast.operands()[0], block)?;
        let is_moved = cast.ty().is_pointer()
            && (self.chain.home(cast).is_none()
                || parameter_names(&operand.value).next().is_some());
        let is_whole = self.bits_of(cast) == self.bits_of(cast.operands()[0]);
        Some(operand).filter(|own| own.base.is_some() && is_whole && !is_moved).ok_or(cast)
    }

    /// A sum or difference of integers, of which some were made from pointers.
    pub(super) fn move_address(
        &mut self,
        opcode: Opcode,
        a: &Symbolic,
        b: &Symbolic,
    ) -> Option<Symbolic> {
        let is_outside = |base: Value| self.chain.home(base).is_none();
        let (base, value) = match (opcode, a.base, b.base) {
            (Opcode::Add, base, None) | (Opcode::Add, None, base) => (base, &a.value + &b.value),
            (Opcode::Sub, base, None) => (base, &a.value - &b.value),
            (Opcode::Sub, Some(to), Some(from)) if from == to => (None, &a.value - &b.value),
            (Opcode::Sub, Some(to), Some(from)) if is_outside(from) && is_outside(to) => {
                (None, &a.value - &b.value + self.parameters.distance(from, to))
            }
            _ => return None,
        };
        Some(Symbolic { base, ..Symbolic::new(value, false, false, &[a, b]) })
    }

    pub(super) fn address(&mut self, pointer: Value, block: Block) -> Evaluated {
        let mut result = self.pointer(pointer.operands()[0], block)?;
        result.signed &= pointer.has(Flag::NoSignedWrap);
        let (constant, steps) = steps_of(self.chain.graph.function, pointer).ok_or(pointer)?;
        result.value = result.value + constant;
        for (index, bytes) in steps {
            let bits = index.ty().integer_bits().filter(|bits| *bits <= 64).ok_or(pointer)?;
            let index = self.operand(index, block)?;
            let index = if bits < 64 { index.as_signed(bits) } else { index };
            result.value = result.value + index.value * bytes;
            result.signed &= index.signed;
            result.needs.extend(index.needs);
        }
        Ok(result)
    }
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
