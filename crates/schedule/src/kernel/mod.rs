//! The lanes, copies, tiles and packed operands of statements that share all their loops.

pub(crate) mod choice;
pub(crate) mod cycles;
pub(crate) mod group;
pub(crate) mod shape;
