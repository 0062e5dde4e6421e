//! Tests that send the program back to the original loops when they fail.

pub(crate) mod conditions;
pub(crate) mod heap;
pub(crate) mod trace;
