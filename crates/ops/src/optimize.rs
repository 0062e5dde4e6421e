//! Rescheduling with a built-in scheduler.

use jscop_schema::{Invalid, Jscop, OptimizeReply, OptimizeRequest, Options, Verdict};

use crate::{Analysed, Budgets, Error, Input};

const DEFAULT_SCHEDULER: &str = "tuned";

/// A scheduler's answer, not yet checked.
pub struct Proposed {
    /// The original itself, if the scheduler leaves the loops alone.
    pub jscop: Jscop,
    pub notes: Vec<String>,
}

pub fn propose(
    original: &Analysed,
    scheduler: Option<&str>,
    options: &Options,
    budgets: &Budgets,
) -> Result<Proposed, Error> {
    let name = scheduler.unwrap_or(DEFAULT_SCHEDULER);
    if name != DEFAULT_SCHEDULER {
        return Err(Error::Invalid(
            Input::Request,
            Invalid::new("/scheduler", format!("there is no scheduler `{name}`")),
        ));
    }
    let schedule = || {
        let (scop, dependences) = (original.original.scop(), original.original.dependences());
        let outcome = jscop_schedule::tuned(scop, dependences, options.force)
            .map_err(Error::reading(Input::Original))?;
        let jscop = match outcome.proposal {
            Some(proposal) => proposal.write(scop, &original.file)?,
            None => original.file.clone(),
        };
        Ok(Proposed { jscop, notes: outcome.notes })
    };
    budgets.schedule.run(schedule).map_err(Error::during("scheduling"))
}

/// Proposes, then checks. Fails only on bad input.
pub fn optimize(request: OptimizeRequest, budgets: &Budgets) -> Result<OptimizeReply, Error> {
    let OptimizeRequest { jscop, scheduler, options } = request;
    let mut notes = Vec::new();
    let checked = Analysed::new(jscop, budgets).and_then(|original| {
        let proposed = propose(&original, scheduler.as_deref(), &options, budgets)?;
        notes = proposed.notes;
        original.check(&proposed.jscop, budgets).map(|_| proposed.jscop)
    });
    let (jscop, verdict) = match checked {
        Ok(jscop) => (Some(jscop), Verdict::Legal),
        Err(error) => (None, error.into_verdict()?),
    };
    Ok(OptimizeReply {
        jscop,
        verdict,
        scheduler: scheduler.unwrap_or(DEFAULT_SCHEDULER.into()),
        notes,
    })
}
