//! Makes proposals. Nothing here is trusted: the checker judges whatever comes out.
//!
//! The modules are layers, from the bottom up. Each imports only from those before it.

mod outcome;

mod profile;

mod cost;

mod kernel;

mod nests;

mod copies;

mod arrange;

mod orders;

mod isl;

mod tuned;

mod threads;

pub mod script;

pub use cost::estimate::estimate;
pub use isl::plain::plain;
pub use isl::solver::solve;
pub use outcome::Outcome;
pub use threads::with_threads;
pub use tuned::{expected_gains, tune_order, tuned};
