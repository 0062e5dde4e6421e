//! isl's scheduler.

use jscop_isl::{Dim, Result, Schedule, SchedulerOptions, Set};
use jscop_model::{Dependence, Scop};

/// An order that keeps every dependence. `None` for a SCoP with no statements.
pub fn solve(
    scop: &Scop,
    dependences: &[Dependence],
    options: SchedulerOptions,
) -> Result<Option<Schedule>> {
    let domains = scop.statements().iter().map(|statement| statement.domain.to_union());
    let Some(domain) = domains.reduce(|all, one| all.union(&one)) else { return Ok(None) };
    let boxes = scop
        .statements()
        .iter()
        .map(|statement| own_bounds(&statement.domain))
        .collect::<Result<Vec<_>>>()?;
    let mut pairs = domain.space().empty_union_map();
    for dependence in dependences.iter().filter(|dependence| !dependence.is_repeat) {
        let [source, sink] = [dependence.source, dependence.sink].map(|id| &boxes[id.statement]);
        pairs = pairs.union(&dependence.pairs.gist_domain(source).gist_range(sink).to_union());
    }
    let constraints = domain
        .to_constraints()
        .with_validity(&pairs)
        .with_proximity(&pairs)
        .with_coincidence(&pairs);
    Ok(Some(constraints.solve(options)))
}

/// The bounds of each dimension by itself. Leaving them out of the dependences makes the scheduler
/// up to a hundred times quicker; without those between dimensions, it may find no order at all.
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
