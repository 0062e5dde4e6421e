//! The tuned path. For each of a few orders of the loops:
//!
//! 1. `skeleton` reads the order as plain loop nests, in the coordinates that suit the subscripts;
//! 2. `privatize` finds the storage that each iteration could have to itself;
//! 3. `arrange` distributes and fuses, and has `kernel` choose the vector loop, the jammed loop, the
//!    tiles and the packed operands of each innermost group by what `cost` makes of them.
//!
//! The cheapest is turned into a proposal by `build`, for the sizes at which `threshold` says it pays.

use jscop_isl::{SchedulerOptions, attempt};
use jscop_model::{Dependence, Error, Scop, Tree, direct_dependences};

use crate::arrange::Arrangement;
use crate::extents::nominal_parameters;
use crate::problem::Problem;
use crate::skeleton::Skeleton;
use crate::{Outcome, build, solve, threshold};

/// The cost model is rough, so a small gain in it is none.
const LEAST_GAIN: f64 = 1.4;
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

struct Candidate<'a> {
    problem: Problem<'a>,
    arrangement: Arrangement,
}

impl<'a> Candidate<'a> {
    /// `None` unless the order is one of plain loop nests.
    fn new(
        scop: &'a Scop,
        dependences: &[Dependence],
        order: &Tree,
    ) -> Result<Option<Self>, Error> {
        let Some(skeleton) = Skeleton::new(scop, order, &nominal_parameters(scop)?)? else {
            return Ok(None);
        };
        let problem = Problem::new(scop, dependences, skeleton)?;
        Ok(Some(Self { arrangement: problem.arrange(), problem }))
    }

    /// Where loops can be distributed and permuted as they stand, isl would find nothing else.
    fn is_worth_solving(&self) -> bool {
        self.arrangement.keeps_nested_recurrence()
            && self.problem.skeleton.members.len() <= MAX_SOLVED_STATEMENTS
            && self.problem.skeleton.depth() <= MAX_SOLVED_DEPTH
    }

    fn outcome(&self, force: bool) -> Result<Outcome, Error> {
        let (mut proposal, notes) = build::proposal(&self.problem, &self.arrangement)?;
        if !force && !self.problem.scop.is_stock() {
            proposal.when = threshold::find(&self.problem, &self.arrangement)?;
        }
        Ok(Outcome { proposal: Some(proposal), notes })
    }
}

/// With `force`, something is proposed whether or not it pays.
pub fn tuned(scop: &Scop, dependences: &[Dependence], force: bool) -> Result<Outcome, Error> {
    let declined =
        |reason| Outcome { proposal: force.then(|| scop.unchanged()), notes: vec![reason] };
    let Some(mut best) = Candidate::new(scop, dependences, scop.order())? else {
        return Ok(declined("the order is not one of plain loop nests".into()));
    };
    let before = best.problem.unchanged_cycles();
    if best.is_worth_solving()
        && let Some(order) = solved(scop, dependences)?
        && let Some(other) = Candidate::new(scop, dependences, &order)?
        && other.arrangement.cycles() * LEAST_GAIN < best.arrangement.cycles()
    {
        best = other;
    }
    let gain = before / (best.arrangement.cycles() + ENTRY_CYCLES);
    if gain < LEAST_GAIN && !force {
        return Ok(declined(format!(
            "no schedule is expected to be much faster (the best, {gain:.1}x)"
        )));
    }
    let mut outcome = best.outcome(force)?;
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
    match Candidate::new(scop, dependences, order)? {
        Some(candidate) => candidate.outcome(force),
        None => Ok(Outcome {
            proposal: None,
            notes: vec!["the order is already tiled or split, so it is not tuned".into()],
        }),
    }
}

/// isl's order, unless it finds none within the limits on its coefficients.
fn solved(scop: &Scop, dependences: &[Dependence]) -> Result<Option<Tree>, Error> {
    let schedule =
        attempt(|| solve(scop, &direct_dependences(scop, dependences)?, SOLVER))?.flatten();
    schedule
        .map(|schedule| Tree::from_isl(&schedule, scop.statements(), scop.arrays(), scop.context()))
        .transpose()
}
