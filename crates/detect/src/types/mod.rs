//! The results that pass between the layers, and those that code generation gets.
//!
//! Nothing here analyses the IR.

pub(crate) mod accesses;
pub(crate) mod body;
pub(crate) mod bounds;
pub(crate) mod cells;
pub(crate) mod checks;
pub(crate) mod demand;
pub(crate) mod layout;
pub(crate) mod order;
pub(crate) mod pragmas;
pub(crate) mod refusal;
pub(crate) mod region;
pub(crate) mod statement;
