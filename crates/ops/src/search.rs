//! Judging candidates for a client that sends one original many times.

use jscop_schema::{
    BatchReply, BatchRequest, BatchResult, Jscop, Timings, ValidateReply, ValidateRequest, Verdict,
};

use crate::error::verdict_of;
use crate::stopwatch::timed;
use crate::{Budgets, Error, Originals, validate};

/// Fails only on bad input.
pub fn validate_one(
    ValidateRequest { original, candidate }: ValidateRequest,
    originals: &mut Originals,
    budgets: &Budgets,
) -> Result<ValidateReply, Error> {
    let (mut verdicts, milliseconds) = judge(original, &[candidate], originals, budgets)?;
    Ok(ValidateReply { verdict: verdicts.remove(0)?, milliseconds })
}

/// Fails only on a bad original.
pub fn validate_batch(
    BatchRequest { original, candidates }: BatchRequest,
    originals: &mut Originals,
    budgets: &Budgets,
) -> Result<BatchReply, Error> {
    let (verdicts, milliseconds) = judge(original, &candidates, originals, budgets)?;
    let result = |verdict: Result<_, Error>| match verdict {
        Ok(verdict) => BatchResult::Judged(verdict),
        Err(error) => BatchResult::Unreadable { error: error.to_string() },
    };
    Ok(BatchReply { results: verdicts.into_iter().map(result).collect(), milliseconds })
}

fn judge(
    original: Jscop,
    candidates: &[Jscop],
    originals: &mut Originals,
    budgets: &Budgets,
) -> Result<(Vec<Result<Verdict, Error>>, Timings), Error> {
    let mut times = Timings::default();
    let analysed = match timed(&mut times.dependences, || originals.analyse(&original, budgets)) {
        Ok(analysed) => Some(analysed),
        // A candidate may need far fewer dependences than there are.
        Err(Error::Unknown(_)) => None,
        Err(error) => return Err(error),
    };
    let verdict = |candidate| match &analysed {
        Some(analysed) => verdict_of(analysed.check(candidate, budgets)),
        None => validate(original.clone(), candidate, budgets),
    };
    let verdicts = timed(&mut times.check, || candidates.iter().map(verdict).collect());
    Ok((verdicts, times))
}
