//! One schedule, with the sizes that it runs for.

use jscop_expr::Cond;
use jscop_isl::Result;
use jscop_schema::Processor;

use crate::layout::build;
use crate::nests::problem::Problem;
use crate::outcome::Outcome;
use crate::profile::sample::{Sizes, holds_at};
use crate::search::forecast::Forecast;
use crate::search::orders::Candidate;
use crate::search::threshold::{self, least_gain};

pub(crate) struct Version {
    pub candidate: Candidate,
    pub forecast: Forecast,
    pub when: Cond,
    pub processor: Option<Processor>,
}

impl Version {
    /// For all sizes. `source` has the original's loops, at the candidate's sizes.
    pub fn new(
        source: &Problem,
        candidate: Candidate,
        processor: Option<Processor>,
    ) -> Result<Self> {
        Ok(Self {
            forecast: Forecast::new(source, &candidate)?,
            candidate,
            when: Cond::TRUE,
            processor,
        })
    }

    /// At the sizes that it was chosen for.
    pub fn gain(&mut self) -> f64 {
        least_gain(&mut self.forecast, &self.candidate.problem.sample.values)
    }

    /// `None` where it does not run.
    pub fn gain_at(&mut self, sizes: &Sizes) -> Option<f64> {
        holds_at(sizes, &self.when).then(|| least_gain(&mut self.forecast, sizes))
    }

    /// Keeps it from the sizes at which it would lose. Fails with the loss that nothing keeps out.
    pub fn limit(&mut self) -> std::result::Result<(), f64> {
        let Problem { scop, sample, .. } = &self.candidate.problem;
        // Stock Polly's files have no `when`.
        if !scop.is_stock() {
            self.when = threshold::find(&mut self.forecast, &sample.values, &self.when)?;
        }
        Ok(())
    }

    pub fn outcome(&self) -> Result<Outcome> {
        let Candidate { problem, arrangement } = &self.candidate;
        let (mut outcome, context) =
            (build::outcome(problem, arrangement)?, problem.scop.context());
        // Against a context with several cases, the condition would get those cases too.
        let known = context.simple_hull().to_set();
        outcome.restrict(self.when.to_set(&context.space()).gist(&known).coalesce())?;
        if let (Some(processor), Some(steps)) = (self.processor, &mut outcome.steps) {
            steps.insert(0, format!("processor {}", processor.name()));
        }
        outcome.proposal.iter_mut().for_each(|own| own.processor = self.processor);
        Ok(outcome)
    }
}
