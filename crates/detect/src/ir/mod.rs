//! What does this one instruction do, and what is this value called?
//!
//! Takes single values of LLVM, and gives facts that need no knowledge of loops or regions.

pub(crate) mod calls;
pub(crate) mod floats;
pub(crate) mod identifiers;
pub(crate) mod instructions;
pub(crate) mod logic;
pub(crate) mod names;
pub(crate) mod target;
