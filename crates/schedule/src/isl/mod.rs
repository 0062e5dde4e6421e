//! isl's own scheduler.

pub(crate) mod plain;
pub(crate) mod solver;
