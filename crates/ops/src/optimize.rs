//! Rescheduling: analyse, propose, check.

use jscop_external::Tools;
use jscop_schema::{OptimizeReply, OptimizeRequest, Outcome, Timings, Verdict};

use crate::schedulers::{resolve, scheduler_names};
use crate::stopwatch::timed;
use crate::{Budgets, Error, Originals, contest};

/// Fails only on bad input.
pub fn optimize(
    request: OptimizeRequest,
    tools: &Tools,
    originals: &mut Originals,
    budgets: &Budgets,
) -> Result<OptimizeReply, Error> {
    let OptimizeRequest { jscop, scheduler, options } = request;
    let schedulers = resolve(scheduler.as_ref(), tools)?;
    let budgets = &budgets.at_most(&options.budgets);
    let mut analysis = 0.0;
    let mut reply = match timed(&mut analysis, || originals.analyse(&jscop, budgets)) {
        Ok(original) => contest::hold(&original, &schedulers, &options, budgets),
        Err(error) => unscheduled(&scheduler_names(scheduler.as_ref()), &error.into_verdict()?),
    };
    for outcome in reply.outcomes.iter_mut().chain([&mut reply.outcome]) {
        outcome.milliseconds.dependences = analysis;
    }
    Ok(reply)
}

/// The reply where no scheduler came to an end. There is at least one.
pub fn unscheduled(schedulers: &[&str], verdict: &Verdict) -> OptimizeReply {
    let outcome = |scheduler: &&str| Outcome {
        scheduler: scheduler.to_string(),
        verdict: verdict.clone(),
        notes: Vec::new(),
        cost: None,
        stderr: None,
        milliseconds: Timings::default(),
    };
    let outcomes: Vec<_> = schedulers.iter().map(outcome).collect();
    OptimizeReply { jscop: None, outcome: outcomes[0].clone(), outcomes }
}
