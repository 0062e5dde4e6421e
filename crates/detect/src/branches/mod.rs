//! Which branches and inner loops follow the data?
//!
//! Takes a `HoistedRegion`, and gives a `SettledRegion`, whose edges and loops are final. No isl is
//! needed for that, so most code that is no SCoP is refused cheaply.

mod opaque_loops;
pub(crate) mod settled;
pub(crate) mod skips;
