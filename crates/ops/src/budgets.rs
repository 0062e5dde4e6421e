//! How much of isl's work each phase may take.

use std::time::Duration;

use jscop_isl::Budget;
use jscop_schema::BudgetOptions;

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

impl Budgets {
    /// These budgets, but for what the options set.
    #[must_use]
    pub fn with(&self, options: &BudgetOptions) -> Self {
        let set = |budget: Budget, operations: Option<u64>| Budget {
            operations: operations.unwrap_or(budget.operations),
            time: options
                .seconds
                .map_or(budget.time, |seconds| Duration::from_secs(seconds.into())),
        };
        Self {
            model: set(self.model, options.model),
            dependences: set(self.dependences, options.dependences),
            schedule: set(self.schedule, options.schedule),
            check: set(self.check, options.check),
            loops: set(self.loops, options.loops),
        }
    }

    /// These budgets, or the options' where those are tighter.
    #[must_use]
    pub fn at_most(&self, options: &BudgetOptions) -> Self {
        // Zero is no limit.
        fn tighter<T: Ord + Default>(one: T, other: T) -> T {
            [one, other]
                .into_iter()
                .filter(|limit| *limit != T::default())
                .min()
                .unwrap_or_default()
        }
        let least = |own: Budget, asked: Budget| Budget {
            operations: tighter(own.operations, asked.operations),
            time: tighter(own.time, asked.time),
        };
        let asked = self.with(options);
        Self {
            dependences: least(self.dependences, asked.dependences),
            schedule: least(self.schedule, asked.schedule),
            check: least(self.check, asked.check),
            ..*self
        }
    }
}

impl From<BudgetOptions> for Budgets {
    fn from(options: BudgetOptions) -> Self {
        Self::default().with(&options)
    }
}

impl Default for Budgets {
    fn default() -> Self {
        let budget = |operations| Budget { operations, time: Duration::from_secs(10) };
        Self {
            model: budget(3_000_000),
            dependences: budget(40_000_000),
            schedule: budget(5_000_000),
            check: budget(40_000_000),
            loops: budget(10_000_000),
        }
    }
}
