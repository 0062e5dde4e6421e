//! An order as plain loop nests, and what its dependences allow.

pub(crate) mod edges;
pub(crate) mod placing;
pub(crate) mod privatize;
pub(crate) mod problem;
pub(crate) mod shifts;
pub(crate) mod skeleton;
