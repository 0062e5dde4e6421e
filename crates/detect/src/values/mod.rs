//! What is this integer, address or condition, as a polynomial?
//!
//! Takes a `HoistedRegion`, and gives an `Evaluator`, which reads each value when it is first asked.
//! The variables are the iteration numbers of the loops and the parameters, which are values from
//! before the region. An answer comes with its *needs*: the conditions under which it is true. This
//! layer assumes none of them; whoever puts an answer into the model must.

mod conditions;
mod edges;
pub(crate) mod evaluator;
pub(crate) mod integers;
mod joins;
pub(crate) mod not_affine;
pub(crate) mod parameters;
mod pointers;
mod recurrences;
pub(crate) mod slice;
