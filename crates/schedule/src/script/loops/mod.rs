//! Steps that rewrite any tree of loops.

pub(super) mod counters;
pub(super) mod distribute;
pub(super) mod fuse;
pub(super) mod interchange;
pub(super) mod marks;
pub(super) mod pack;
pub(super) mod privatize;
pub(super) mod retime;
pub(super) mod split;
pub(super) mod tile;
