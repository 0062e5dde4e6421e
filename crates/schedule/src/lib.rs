//! Makes proposals. Nothing here is trusted: the checker judges whatever comes out.

mod around;
mod arrange;
mod blocks;
mod buffers;
mod build;
mod cost;
mod edges;
mod estimate;
mod extents;
mod fusion;
mod grouping;
mod interior;
mod kernel;
mod kernel_cost;
mod pack;
mod panels;
mod parts;
mod pivot;
mod placing;
mod plain;
mod privatize;
mod problem;
mod profile;
mod recast;
pub mod script;
mod search;
mod shifts;
mod skeleton;
mod snapshots;
mod solver;
mod storage;
mod threads;
mod threshold;
mod time_tiles;
mod tuned;

use jscop_model::Proposal;

pub use estimate::estimate;
pub use plain::plain;
pub use solver::solve;
pub use threads::with_threads;
pub use tuned::{tune_order, tuned};

pub struct Outcome {
    /// `None` if the loops are best left as they are.
    pub proposal: Option<Proposal>,
    /// What was done, or why nothing was.
    pub notes: Vec<String>,
}
