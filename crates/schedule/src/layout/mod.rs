//! Steps from plain nests to shared loops, strips and kernels, and the proposal that they make.

pub(crate) mod around;
pub(crate) mod arrangement;
pub(crate) mod build;
pub(crate) mod grouping;
pub(crate) mod panels;
pub(crate) mod row_strips;
pub(crate) mod steps;
pub(crate) mod storage;
pub(crate) mod time_tiles;
