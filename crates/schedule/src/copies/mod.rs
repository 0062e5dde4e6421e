//! Packed and private copies of arrays.

pub(crate) mod buffers;
pub(crate) mod pack;
