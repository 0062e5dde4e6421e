//! The tuned path. For each of a few orders of the loops:
//!
//! 1. `skeleton` reads the order as plain loop nests, in the coordinates that suit the subscripts;
//! 2. `privatize` finds the storage that each iteration could have to itself;
//! 3. `arrange` distributes, fuses and tiles through time, and has `kernel` choose the vector loop, the
//!    jammed loop, the tiles and the packed operands of each innermost group by what `cost` makes of them.
//!
//! The orders are the source's, the same with the `interior` cut out, those that `recast` makes of a
//! recurrence, and isl's. The cheapest is
//! turned into a proposal by `build`, for the sizes at which `threshold` says it pays.

mod search;
mod threshold;

use jscop_model::{Dependence, Error, Scop, Tree};

use crate::outcome::Outcome;
use crate::tuned::search::{LEAST_GAIN, Search};

/// The run-time checks and the scratch memory, in cycles.
pub(crate) const ENTRY_CYCLES: f64 = 400.0;

/// With `force`, something is proposed whether or not it pays.
pub fn tuned(scop: &Scop, dependences: &[Dependence], force: bool) -> Result<Outcome, Error> {
    let declined =
        |reason| Outcome { proposal: force.then(|| scop.unchanged()), notes: vec![reason] };
    let search = Search::new(scop, dependences, force)?;
    let Some(source) = search.candidate(scop.order())? else {
        return Ok(declined("the order is not one of plain loop nests".into()));
    };
    let unchanged = source.problem.unchanged_cycles();
    let could_pay = force || unchanged > LEAST_GAIN * ENTRY_CYCLES;
    let other = if could_pay { search.better(&source)? } else { None };
    let cycles = other.as_ref().map_or(source.arrangement.cycles(), |found| found.cycles);
    let gain = unchanged / (cycles + ENTRY_CYCLES);
    if gain < LEAST_GAIN && !force {
        return Ok(declined(format!(
            "no schedule is expected to be much faster (the best, {gain:.1}x)"
        )));
    }
    let mut outcome = other.map_or_else(|| search.finished(&source), Ok)?.outcome;
    outcome.notes.push(format!("expected gain {gain:.1}x"));
    Ok(outcome)
}

/// Our tiles and vector kernels on top of another scheduler's legal order, whatever they gain.
/// There is no proposal if that order is not one of plain loop nests.
pub fn tune_order(
    scop: &Scop,
    dependences: &[Dependence],
    order: &Tree,
    force: bool,
) -> Result<Outcome, Error> {
    let search = Search::new(scop, dependences, force)?;
    match search.candidate(order)? {
        Some(candidate) => Ok(search.finished(&candidate)?.outcome),
        None => Ok(Outcome {
            proposal: None,
            notes: vec!["the order is already tiled or split, so it is not tuned".into()],
        }),
    }
}
