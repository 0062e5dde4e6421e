//! Which blocks and loops form a candidate region?
//!
//! Takes a function, and gives its `Graph`, the runs of nests to try, and for each run a `RegionCfg`.
//! It looks at no polynomial and moves no load.
//!
//! A *biased branch* nearly always goes one way: past an error exit, or into a loop that only a tiny
//! size would skip. A region holds only the usual way. Which branches are biased is a guess, and
//! cannot make the model wrong: `domains` turns each into a run-time check.

pub(crate) mod biases;
pub(crate) mod candidates;
mod endings;
mod error_paths;
pub(crate) mod folding;
pub(crate) mod graph;
pub(crate) mod pragmas;
pub(crate) mod region;
pub(crate) mod size_tests;
mod ways;
