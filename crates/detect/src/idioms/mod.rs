//! Which known form of source code does an address that is not affine come from?
//!
//! Each file is one rule. It takes an address or some accesses, and gives them back in terms that
//! `memory` can hold, or declines. No rule knows of another; `memory` says when each is tried.

pub(crate) mod chosen_addresses;
pub(crate) mod strides;
pub(crate) mod swaps;
pub(crate) mod triangles;
