//! isl's scheduler as it comes, with no vector kernels and no judgement of profit.

use jscop_isl::SchedulerOptions;
use jscop_model::{Dependence, Error, Proposal, Scop, Tree, direct_dependences};
use jscop_schema::{Fusion, IslOptions};

use crate::isl::solver::solve;
use crate::outcome::Outcome;

pub fn plain(
    scop: &Scop,
    dependences: &[Dependence],
    options: &IslOptions,
) -> Result<Outcome, Error> {
    let settings = SchedulerOptions {
        distribute: options.fusion == Fusion::Min,
        maximize_band_depth: options.fusion == Fusion::Bands,
        outer_parallel: options.outer_parallel,
        feautrier: options.feautrier,
        max_coefficient: options.max_coefficient,
        max_constant: options.max_constant,
    };
    // They imply all the others, and their distances are short enough to be minimized.
    let direct = direct_dependences(scop, dependences)?;
    let Some(schedule) = solve(scop, &direct, settings)? else {
        return Ok(Outcome::new(None, "there are no statements"));
    };
    let algorithm = if options.feautrier { "Feautrier's" } else { "the Pluto-like" };
    let mut notes = vec![format!("ordered by isl with {algorithm} algorithm")];

    let sizes: Vec<_> = options.tile_sizes.iter().map(|size| size.get()).collect();
    let (schedule, bands) = schedule.tiled(&sizes)?;
    if !sizes.is_empty() {
        notes.push(format!("bands tiled by {sizes:?}: {bands}"));
    }
    let order = Tree::from_isl(&schedule, scop.statements(), scop.arrays(), scop.context())?;
    Ok(Outcome {
        proposal: Some(Proposal { order, ..scop.unchanged() }),
        notes,
        ..Outcome::default()
    })
}
