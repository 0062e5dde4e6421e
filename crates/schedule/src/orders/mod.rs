//! Steps from plain nests to other plain nests. Each is in a file of its own.

pub(crate) mod blocks;
pub(crate) mod interior;
pub(crate) mod parts;
pub(crate) mod pivot;
pub(crate) mod snapshots;
pub(crate) mod solved;
