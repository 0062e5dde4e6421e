//! The operators that combine partial results.

use jscop_llvm::{Builder, Opcode, Value};

const EXTREMES: [&str; 6] =
    ["llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax", "llvm.minnum", "llvm.maxnum"];

#[derive(Clone, Copy)]
pub(crate) enum Operator {
    Instruction(Opcode),
    Extreme(&'static str),
}

impl Operator {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "add" => Self::Instruction(Opcode::Add),
            "mul" => Self::Instruction(Opcode::Mul),
            "and" => Self::Instruction(Opcode::And),
            "or" => Self::Instruction(Opcode::Or),
            "xor" => Self::Instruction(Opcode::Xor),
            "fadd" => Self::Instruction(Opcode::FAdd),
            "fmul" => Self::Instruction(Opcode::FMul),
            _ => Self::Extreme(
                EXTREMES.into_iter().find(|own| own.strip_prefix("llvm.") == Some(name))?,
            ),
        })
    }

    /// A value that makes no difference to a cell which holds `current` and then only gets updates.
    pub fn neutral(self, builder: &Builder, current: Value) -> Value {
        let (scalar, lanes) = current.ty().lanes();
        let one = builder.function().integer(8).constant(1);
        let neutral = match self {
            Self::Instruction(Opcode::Add | Opcode::FAdd | Opcode::Xor) => scalar.zero(),
            Self::Instruction(Opcode::Mul) => scalar.constant(1),
            Self::Instruction(Opcode::FMul) => builder.cast(Opcode::SIToFP, one, scalar),
            // The others may meet a value twice. An infinity would break the promise of `ninf`.
            _ => current,
        };
        builder.splat(neutral, lanes)
    }

    pub fn apply(self, builder: &Builder, a: Value, b: Value) -> Value {
        match self {
            Self::Instruction(opcode) => builder.binary(opcode, a, b),
            Self::Extreme(name) => builder.intrinsic(name, a.ty(), &[a, b]),
        }
    }
}
