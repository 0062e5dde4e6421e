//! From plain nests to shared loops, strips and kernels, and from those to a proposal.

pub(crate) mod around;
pub(crate) mod arrangement;
pub(crate) mod build;
pub(crate) mod fusion;
pub(crate) mod grouping;
pub(crate) mod panels;
pub(crate) mod storage;
pub(crate) mod time_tiles;
