//! The cost model: cycles for one nest of loops.

pub(crate) mod estimate;
pub(crate) mod nest;
