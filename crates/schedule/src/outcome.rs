//! What a scheduler answers.

use jscop_model::Proposal;

pub struct Outcome {
    /// `None` if the loops are best left as they are.
    pub proposal: Option<Proposal>,
    /// What was done, or why nothing was.
    pub notes: Vec<String>,
}
