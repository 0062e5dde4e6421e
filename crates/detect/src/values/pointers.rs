//! Addresses as a base and a polynomial of bytes.

use jscop_llvm::{Block, Flag, Opcode, Value};

use crate::ir::instructions::steps_of;
use crate::types::bounds::parameter_names;
use crate::values::evaluator::{Evaluated, Evaluator};
use crate::values::integers::Symbolic;

impl Evaluator<'_> {
    /// An integer keeps the base of the pointer that it was made from. It can be turned back unless
    /// a parameter, such as the distance between two arrays, may have moved it into another array.
    pub(super) fn cast_address(&mut self, cast: Value, block: Block) -> Evaluated {
        let operand = self.pointer(cast.operands()[0], block)?;
        let is_moved = cast.ty().is_pointer()
            && (self.region.home(cast).is_none()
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
        let is_outside = |base: Value| self.region.home(base).is_none();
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
        let (constant, steps) = steps_of(self.region.graph.function, pointer).ok_or(pointer)?;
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
