//! Makes proposals. Nothing here is trusted: the checker judges whatever comes out.

mod plain;
mod solver;

use jscop_model::{Dependence, Error, Proposal, Scop};

pub use plain::plain;
pub use solver::solve;

pub struct Outcome {
    /// `None` if the loops are best left as they are.
    pub proposal: Option<Proposal>,
    /// What was done, or why nothing was.
    pub notes: Vec<String>,
}

/// The tuned path. With `force`, it proposes something whether or not that pays.
pub fn tuned(scop: &Scop, _dependences: &[Dependence], force: bool) -> Result<Outcome, Error> {
    Ok(Outcome {
        proposal: force.then(|| scop.unchanged()),
        notes: vec!["the order is kept".into()],
    })
}
