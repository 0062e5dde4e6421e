//! isl's scheduler.

use jscop_isl::{Dim, Map, Result, Schedule, SchedulerOptions, Set, attempt};
use jscop_model::{Dependence, Scop};

/// An order that keeps every dependence. `None` for a SCoP with no statements.
pub fn solve(
    scop: &Scop,
    dependences: &[Dependence],
    options: SchedulerOptions,
) -> Result<Option<Schedule>> {
    let domains = scop.statements().iter().map(|statement| statement.domain.to_union());
    let Some(domain) = domains.reduce(|all, one| all.union(&one)) else { return Ok(None) };
    let solve_with = |simplify: &dyn Fn(&Dependence) -> Map| {
        let distinct = dependences.iter().filter(|dependence| !dependence.is_repeat);
        let pairs = distinct.fold(domain.space().empty_union_map(), |pairs, dependence| {
            pairs.union(&simplify(dependence).to_union())
        });
        domain
            .to_constraints()
            .with_validity(&pairs)
            .with_proximity(&pairs)
            .with_coincidence(&pairs)
            .solve(options)
    };
    // Without the bounds of the loops the scheduler is up to a hundred times quicker, but now and
    // then finds no order at all.
    let boxes = scop
        .statements()
        .iter()
        .map(|statement| own_bounds(&statement.domain))
        .collect::<Result<Vec<_>>>()?;
    let unbounded = |dependence: &Dependence| {
        dependence
            .pairs
            .gist_domain(&boxes[dependence.source.statement])
            .gist_range(&boxes[dependence.sink.statement])
    };
    let quick = attempt(|| Ok(solve_with(&unbounded)))?;
    Ok(Some(quick.unwrap_or_else(|| solve_with(&|dependence| dependence.pairs.clone()))))
}

/// The bounds of each dimension by itself.
fn own_bounds(domain: &Set) -> Result<Set> {
    let count = domain.dim(Dim::Out)?;
    let alone = |position| {
        domain.eliminate(Dim::Out, position + 1, count - position - 1).eliminate(
            Dim::Out,
            0,
            position,
        )
    };
    Ok((0..count).fold(domain.space().universe(), |bounds, position| {
        bounds.intersect(&alone(position).remove_divs().simple_hull().to_set())
    }))
}
