//! Other plain nests than the source's: with the borders cut off, or a recurrence turned and blocked.

pub(crate) mod blocks;
pub(crate) mod interior;
pub(crate) mod parts;
pub(crate) mod pivot;
pub(crate) mod recast;
pub(crate) mod snapshots;
