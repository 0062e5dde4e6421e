//! What the cost model needs to know of a statement: its loops, its accesses and its arithmetic.

pub(crate) mod extents;
pub(crate) mod pattern;
pub(crate) mod sample;
pub(crate) mod work;
