//! Rescheduling: analyse, propose, check.

use jscop_external::Tools;
use jscop_schema::{OptimizeReply, OptimizeRequest, Options, Outcome, Verdict};

use crate::schedulers::{resolve, scheduler_names};
use crate::stopwatch::timed;
use crate::{Analysed, Budgets, Error, Originals, Scripted, contest, run_script};

/// What an outcome calls the scheduler when the request brings a script.
const SCRIPT: &str = "script";

/// Fails only on bad input.
pub fn optimize(
    request: OptimizeRequest,
    tools: &Tools,
    originals: &mut Originals,
    budgets: &Budgets,
) -> Result<OptimizeReply, Error> {
    let OptimizeRequest { jscop, scheduler, script, options } = &request;
    if scheduler.is_some() && script.is_some() {
        let cause = "give a script or a scheduler, not both";
        return Err(Error::in_request("/script", cause));
    }
    let schedulers = resolve(scheduler.as_ref(), tools)?;
    let budgets = &budgets.at_most(&options.budgets);
    let mut analysis = 0.0;
    let mut reply = match (timed(&mut analysis, || originals.analyse(jscop, budgets)), script) {
        (Ok(original), Some(script)) => by_script(&original, script, options, budgets)?,
        (Ok(original), None) => contest::hold(&original, &schedulers, options, budgets),
        (Err(error), _) => unscheduled(&contestants(&request), &error.into_verdict()?),
    };
    for outcome in reply.outcomes.iter_mut().chain([&mut reply.outcome]) {
        outcome.milliseconds.dependences = analysis;
    }
    Ok(reply)
}

fn by_script(
    original: &Analysed,
    script: &str,
    options: &Options,
    budgets: &Budgets,
) -> Result<OptimizeReply, Error> {
    let (mut outcome, mut jscop) = (Outcome::new(SCRIPT, Verdict::Legal), None);
    match run_script(original, script, options, budgets, &mut outcome.milliseconds)? {
        Scripted::Legal(proposed, _) => {
            (outcome.notes, outcome.script) = (proposed.notes, proposed.script);
            jscop = Some(proposed.jscop);
        }
        Scripted::Failed(step, error) => {
            (outcome.step, outcome.verdict) = (step, error.into_verdict()?)
        }
    }
    Ok(OptimizeReply { jscop, outcomes: vec![outcome.clone()], outcome })
}

/// The scheduler of each outcome that the request is owed.
pub fn contestants(request: &OptimizeRequest) -> Vec<String> {
    let names = scheduler_names(request.scheduler.as_ref()).into_iter().map(Into::into);
    if request.script.is_some() { vec![SCRIPT.into()] } else { names.collect() }
}

/// The reply where no scheduler came to an end. There is at least one.
pub fn unscheduled(schedulers: &[String], verdict: &Verdict) -> OptimizeReply {
    let outcomes: Vec<_> =
        schedulers.iter().map(|scheduler| Outcome::new(scheduler, verdict.clone())).collect();
    OptimizeReply { jscop: None, outcome: outcomes[0].clone(), outcomes }
}
