//! The run-time checks that read memory, and the order of all checks.

pub(crate) mod order;
pub(crate) mod probes;
pub(crate) mod rows;
