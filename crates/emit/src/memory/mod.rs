//! Where each array is, and the loads and stores of its cells.

pub(crate) mod access;
pub(crate) mod copies;
pub(crate) mod indirection;
pub(crate) mod log;
pub(crate) mod places;
pub(crate) mod storage;
pub(crate) mod tile;
pub(crate) mod transpose;
