//! The loop tree as LLVM's loops.

pub(crate) mod anchor;
pub(crate) mod annotate;
pub(crate) mod independence;
pub(crate) mod nodes;
