//! The tuned path. For each of a few orders of the loops:
//!
//! 1. `skeleton` reads the order as plain loop nests, in the coordinates that suit the subscripts;
//! 2. `privatize` finds the storage that each iteration could have to itself;
//! 3. `arrange` distributes and fuses, and has `kernel` choose the vector loop, the jammed loop, the
//!    tiles and the packed operands of each innermost group by what `cost` makes of them.
//!
//! The cheapest is turned into a proposal by `build`, for the sizes at which `threshold` says it pays.

use jscop_isl::{Schedule, SchedulerOptions, attempt};
use jscop_model::{Dependence, Error, Scop, Tree, direct_dependences};

use crate::arrange::{Arrangement, Problem};
use crate::extents::nominal_parameters;
use crate::skeleton::Skeleton;
use crate::{Outcome, build, solve, threshold};

/// The cost model is rough, so a small gain in it is none.
pub(crate) const LEAST_GAIN: f64 = 1.4;
/// The run-time checks and the scratch memory, in cycles.
pub(crate) const ENTRY_CYCLES: f64 = 400.0;
/// isl's scheduler grows steeply with both.
const MAX_SOLVED_STATEMENTS: usize = 8;
const MAX_SOLVED_DEPTH: usize = 4;

const SOLVER: SchedulerOptions = SchedulerOptions {
    distribute: true,
    maximize_band_depth: true,
    outer_parallel: false,
    feautrier: false,
    max_coefficient: Some(1),
    max_constant: Some(1),
};

/// With `force`, something is proposed whether or not it pays.
pub fn tuned(scop: &Scop, dependences: &[Dependence], force: bool) -> Result<Outcome, Error> {
    let Some(source) = candidate(scop, dependences, scop.order())? else {
        return Ok(declined(scop, force, "the order is not one of plain loop nests"));
    };
    let (before, is_open) = (source.0.unchanged_cycles(), source.1.keeps_nested_recurrence());
    let mut best = source;
    // Where loops can be distributed and permuted as they stand, isl would find nothing else.
    let is_small = scop.statements().len() <= MAX_SOLVED_STATEMENTS
        && best.0.skeleton.depth() <= MAX_SOLVED_DEPTH;
    if is_open
        && is_small
        && let Some(schedule) = solved(scop, dependences)?
    {
        let order = Tree::from_isl(&schedule, scop.statements(), scop.arrays(), scop.context())?;
        best = candidate(scop, dependences, &order)?
            .filter(|other| other.1.cycles() * LEAST_GAIN < best.1.cycles())
            .unwrap_or(best);
    }
    let (problem, arrangement) = &best;
    let gain = before / (arrangement.cycles() + ENTRY_CYCLES);
    if gain < LEAST_GAIN && !force {
        return Ok(declined(
            scop,
            force,
            &format!("no schedule is expected to be much faster (the best, {gain:.1}x)"),
        ));
    }
    let (mut proposal, mut notes) = build::proposal(problem, arrangement)?;
    if !force && !scop.is_stock() {
        proposal.when = threshold::find(problem, arrangement)?;
    }
    notes.push(format!("expected gain {gain:.1}x"));
    Ok(Outcome { proposal: Some(proposal), notes })
}

/// Our tiles and vector kernels on top of another scheduler's legal order, whatever they gain.
/// There is no proposal if that order is not one of plain loop nests.
pub fn tune_order(
    scop: &Scop,
    dependences: &[Dependence],
    order: &Tree,
    force: bool,
) -> Result<Outcome, Error> {
    let Some((problem, arrangement)) = candidate(scop, dependences, order)? else {
        return Ok(Outcome {
            proposal: None,
            notes: vec!["the order is already tiled or split, so it is not tuned".into()],
        });
    };
    let (mut proposal, notes) = build::proposal(&problem, &arrangement)?;
    if !force && !scop.is_stock() {
        proposal.when = threshold::find(&problem, &arrangement)?;
    }
    Ok(Outcome { proposal: Some(proposal), notes })
}

/// isl's order, unless it finds none within the limits on its coefficients.
fn solved(scop: &Scop, dependences: &[Dependence]) -> Result<Option<Schedule>, Error> {
    Ok(attempt(|| solve(scop, &direct_dependences(scop, dependences)?, SOLVER))?.flatten())
}

fn candidate<'a>(
    scop: &'a Scop,
    dependences: &[Dependence],
    order: &Tree,
) -> Result<Option<(Problem<'a>, Arrangement)>, Error> {
    let sample = nominal_parameters(scop)?;
    let Some(skeleton) = Skeleton::new(scop, order, &sample)? else { return Ok(None) };
    let problem = Problem::new(scop, dependences, skeleton)?;
    let arrangement = problem.arrange();
    Ok(Some((problem, arrangement)))
}

fn declined(scop: &Scop, force: bool, reason: &str) -> Outcome {
    Outcome { proposal: force.then(|| scop.unchanged()), notes: vec![reason.into()] }
}
