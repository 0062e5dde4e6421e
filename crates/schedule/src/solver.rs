//! isl's scheduler.

use jscop_isl::{Result, Schedule, SchedulerOptions};
use jscop_model::{Dependence, Scop};

/// An order that keeps every dependence. `None` for a SCoP with no statements.
pub fn solve(
    scop: &Scop,
    dependences: &[Dependence],
    options: SchedulerOptions,
) -> Result<Option<Schedule>> {
    let domains = scop.statements().iter().map(|statement| statement.domain.to_union());
    let Some(domain) = domains.reduce(|all, one| all.union(&one)) else { return Ok(None) };
    let mut pairs = domain.space().empty_union_map();
    for dependence in dependences.iter().filter(|dependence| !dependence.is_repeat) {
        let [source, sink] =
            [dependence.source, dependence.sink].map(|id| &scop.statements()[id.statement].domain);
        // The bounds of the domains only slow the scheduler down, often a hundredfold.
        pairs = pairs.union(&dependence.pairs.gist_domain(source).gist_range(sink).to_union());
    }
    let constraints = domain
        .to_constraints()
        .with_validity(&pairs)
        .with_proximity(&pairs)
        .with_coincidence(&pairs);
    Ok(Some(constraints.solve(options)))
}
