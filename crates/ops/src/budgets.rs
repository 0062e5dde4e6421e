//! How much of isl's work each phase may take.

use std::time::Duration;

use jscop_isl::Budget;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budgets {
    /// Building the model from IR.
    pub model: Budget,
    /// Reading the original and finding its dependences.
    pub dependences: Budget,
    pub schedule: Budget,
    pub check: Budget,
    pub loops: Budget,
}

impl Default for Budgets {
    fn default() -> Self {
        let budget = |operations| Budget { operations, time: Duration::from_secs(10) };
        Self {
            model: budget(3_000_000),
            dependences: budget(10_000_000),
            schedule: budget(5_000_000),
            check: budget(10_000_000),
            loops: budget(10_000_000),
        }
    }
}
