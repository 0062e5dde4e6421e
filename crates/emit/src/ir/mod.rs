//! Small pieces of IR that all later layers build with.

pub(crate) mod arithmetic;
pub(crate) mod division;
pub(crate) mod flow;
pub(crate) mod reinterpret;
pub(crate) mod rounding;
pub(crate) mod vectors;
