//! What the new code does before its loops, to see that the model is true.

use jscop_expr::{Cond, Expr};
use jscop_llvm::{Block, Loop, Value};

use crate::types::body::Body;
use crate::types::layout::{Base, Table};

/// The model holds only while each parameter's magnitude is at most this. Whoever generates the
/// checks tests that first.
pub const PARAMETER_LIMIT: i128 = 1 << 44;

/// What the new code does before its checks.
#[derive(Clone)]
pub enum Preliminary {
    /// Repeats one of the region's instructions, as it first runs. From then on, the copy stands for it.
    Repeat { instruction: Value, operands: Vec<Value> },
    /// Takes the original loops unless a test has this outcome.
    Expect { condition: Value, outcome: bool },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Definition {
    /// An integer, read as signed.
    Value(Value),
    /// A pointer, read as an unsigned integer.
    Address(Value),
    /// The address of this thread's `errno`, likewise.
    Errno,
    /// The bytes from one pointer to another, modulo two to the 64, read as signed.
    Distance(Value, Value),
    /// A product of other parameters.
    Derived(Expr),
}

pub struct Check {
    pub condition: Cond,
    /// What it means when the condition is false, in the source's terms.
    pub failure: String,
}

pub struct Probe {
    pub block: Block,
    /// Those around the block, outermost first.
    pub loops: Vec<Loop>,
    /// The iterations in which the test must hold. This can be computed in 64 bits for counters
    /// up to [`PARAMETER_LIMIT`].
    pub domain: Cond,
    /// For each of their loops, a number that its counter stays below.
    pub lengths: Vec<Expr>,
    /// Its loads have addresses of their own. Its value may be poison.
    pub test: Body,
    /// What it means if the test fails, in the source's terms.
    pub failure: String,
}

/// Passes if no written stretch of memory overlaps any other.
pub struct RowCheck {
    /// The written ones come first.
    pub stretches: Vec<Stretches>,
    /// The sizes, pointers and tables that decide which entries the original reads. With no levels.
    pub fragile: Vec<Stretches>,
    pub failure: String,
}

/// One stretch for each row that the levels lead to from `base`. `Var::Dim(d)` is the subscript of
/// level `d`.
#[derive(Clone)]
pub struct Stretches {
    pub base: Base,
    pub levels: Vec<Level>,
    /// In bytes, from the row's pointer.
    pub start: Expr,
    pub end: Expr,
    pub is_written: bool,
}

#[derive(Clone)]
pub struct Level {
    pub table: Table,
    pub first: Expr,
    pub last: Expr,
    /// Holds for the subscripts whose entries are read.
    pub is_used: Cond,
}
