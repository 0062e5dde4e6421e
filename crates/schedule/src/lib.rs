//! Makes proposals. Nothing here is trusted: the checker judges whatever comes out.
//!
//! The modules are layers, from the bottom up. Each imports only from those before it.

mod outcome;

mod tree;

mod profile;

mod cost;

mod kernel;

mod isl;

mod nests;

mod copies;

mod orders;

mod layout;

mod search;

mod threads;

pub mod script;

pub use cost::effort::efforts;
pub use cost::estimate::estimate;
pub use isl::plain::plain;
pub use isl::solver::solve;
pub use outcome::Outcome;
pub use search::{Wishes, expected_gains, tune_order, tuned};
pub use threads::with_threads;
