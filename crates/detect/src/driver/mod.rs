//! Runs the layers on each candidate of a function.
//!
//! Takes a function, and gives a `Detection`: its regions, and why the other loops are in none.

pub(crate) mod phases;
pub(crate) mod search;
