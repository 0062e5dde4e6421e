//! The tuned path. For each of a few orders of the loops:
//!
//! 1. `nests` reads the order as plain loop nests, in the coordinates that suit the subscripts, and
//!    finds the storage that each iteration could have to itself;
//! 2. `arrange` distributes, fuses and tiles through time, and has `kernel` choose the vector loop, the
//!    jammed loop, the tiles and the packed operands of each innermost group by what `cost` makes of them.
//!
//! The orders are the source's, those of `orders`, and isl's. They are compared at nominal sizes. The
//! winner is then costed at many other `points`, and runs only where `threshold` finds that it gains.

mod forecast;
mod points;
mod search;
mod threshold;

use std::collections::BTreeMap;

use jscop_expr::{Cond, Var};
use jscop_model::{Dependence, Error, Scop, Tree};

use crate::outcome::Outcome;
use crate::tuned::forecast::{ENTRY_CYCLES, Sizes};
use crate::tuned::search::{Found, Search};

/// What a schedule must gain on a good processor, at the nominal sizes.
const LEAST_GAIN: f64 = 1.3;

/// With `force`, something is proposed whether or not it pays.
pub fn tuned(scop: &Scop, dependences: &[Dependence], force: bool) -> Result<Outcome, Error> {
    Ok(match choose(&Search::new(scop, dependences)?, scop, force)? {
        Ok((found, _)) => found.outcome,
        Err(reason) => Outcome { proposal: force.then(|| scop.unchanged()), notes: vec![reason] },
    })
}

/// The schedule with the sizes that it runs for, or why there is none.
fn choose(
    search: &Search,
    scop: &Scop,
    force: bool,
) -> Result<Result<(Found, Cond), String>, Error> {
    let too_little =
        |gain: f64| format!("no schedule is expected to be much faster (the best, {gain:.1}x)");
    let Some(source) = search.candidate(scop.order())? else {
        return Ok(Err("the order is not one of plain loop nests".into()));
    };
    let unchanged = source.problem.unchanged_cycles();
    let could_pay = force || unchanged > LEAST_GAIN * ENTRY_CYCLES;
    let other = if could_pay { search.better(&source)? } else { None };
    let gain = unchanged / (source.arrangement.cycles() + ENTRY_CYCLES);
    if other.is_none() && gain < LEAST_GAIN && !force {
        return Ok(Err(too_little(gain)));
    }
    let mut found = other.map_or_else(|| search.finished(&source, &source), Ok)?;
    let gain = threshold::least_gain(&mut found.forecast, &search.sample.values);
    if gain < threshold::LOSING_GAIN && !force {
        return Ok(Err(too_little(gain)));
    }
    found.outcome.notes.push(format!("expected gain {gain:.1}x"));
    Ok(limit(&mut found, search, scop, force)?.map(|when| (found, when)))
}

/// Keeps the schedule from the sizes at which it would lose.
fn limit(
    found: &mut Found,
    search: &Search,
    scop: &Scop,
    force: bool,
) -> Result<Result<Cond, String>, Error> {
    if force || scop.is_stock() {
        return Ok(Ok(Cond::TRUE));
    }
    let condition = match threshold::find(&mut found.forecast, &search.sample.values) {
        Ok(condition) => condition,
        Err(gain) => {
            return Ok(Err(format!(
                "at some large sizes, the best schedule would be slower ({gain:.1}x)"
            )));
        }
    };
    // Against a context with several cases, the condition would get those cases too.
    let (space, known) = (scop.context().space(), scop.context().simple_hull().to_set());
    let when = condition.to_set(&space).gist(&known).coalesce();
    if let (Some(proposal), false) = (&mut found.outcome.proposal, when.plain_is_universe()?) {
        proposal.when = Some(when);
    }
    Ok(Ok(condition))
}

/// Our tiles and vector kernels on top of another scheduler's legal order, whatever they gain.
/// There is no proposal if that order is not one of plain loop nests.
pub fn tune_order(
    scop: &Scop,
    dependences: &[Dependence],
    order: &Tree,
    force: bool,
) -> Result<Outcome, Error> {
    let search = Search::new(scop, dependences)?;
    let Some(candidate) = search.candidate(order)? else {
        let note = "the order is already tiled or split, so it is not tuned";
        return Ok(Outcome { proposal: None, notes: vec![note.into()] });
    };
    let mut found = search.finished(&candidate, &candidate)?;
    // Where our kernels gain nothing, the order is still what was asked for.
    _ = limit(&mut found, &search, scop, force)?;
    Ok(found.outcome)
}

/// What `tuned` expects to gain in each case: values for some parameters by their names, and the
/// share of the instances that take their branches on data.
pub fn expected_gains(
    scop: &Scop,
    dependences: &[Dependence],
    force: bool,
    cases: &[(BTreeMap<String, i128>, f64)],
) -> Result<Vec<f64>, Error> {
    let search = Search::new(scop, dependences)?;
    let Ok((mut found, when)) = choose(&search, scop, force)? else {
        return Ok(vec![1.0; cases.len()]);
    };
    let context = Cond::from_set(scop.context())?;
    let gain = |(values, taken): &(BTreeMap<String, i128>, f64)| {
        let mut sizes: Sizes = search.sample.values.clone();
        sizes.extend(values.iter().map(|(name, value)| (Var::Param(name.as_str().into()), *value)));
        let runs = [&when, &context]
            .iter()
            .all(|own| own.holds(&|any| sizes.get(any).copied().unwrap_or(0)));
        let [before, after] = found.forecast.cycles(&sizes, *taken);
        if runs { before / after } else { 1.0 }
    };
    Ok(cases.iter().map(gain).collect())
}
