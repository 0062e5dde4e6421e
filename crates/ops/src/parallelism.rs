//! What keeps each loop from running in parallel.

use std::collections::BTreeMap;

use itertools::Itertools;
use jscop_isl::Result;
use jscop_model::{Dependence, LoopId, Path, Scop, Statement};
use jscop_schema::{CarriedReduction, LoopFacts, Parallelism};

use crate::Budgets;

/// The part of a dependence that one loop carries.
pub(crate) struct Carried {
    pub by: LoopId,
    pub statements: [usize; 2],
    array: usize,
    is_reduction: bool,
    /// The model knows which cell each end touches.
    is_exact: bool,
    least_distance: i128,
}

/// Everything that loops carry, or the budget that ran out.
pub(crate) struct Obstacles<'a> {
    pub scop: &'a Scop,
    pub carried: Result<Vec<Carried>, String>,
}

pub(crate) fn carried(scop: &Scop, dependences: &[Dependence]) -> Result<Vec<Carried>> {
    let (execution, mut carried) = (scop.execution(), Vec::new());
    for dependence in dependences.iter().filter(|dependence| !dependence.is_repeat) {
        let Dependence { source, sink, array, is_reduction, .. } = *dependence;
        let is_exact = execution.is_exact(source)? && execution.is_exact(sink)?;
        for reach in dependence.reaches(scop)? {
            let Some(by) = reach.carrier else { continue };
            let least_distance = reach.distances[by.depth][0].unwrap_or(i128::from(u64::MAX));
            let statements = [source.statement, sink.statement];
            carried.push(Carried { by, statements, array, is_reduction, is_exact, least_distance });
        }
    }
    Ok(carried)
}

/// Runs part of the dependence analysis. The error is the budget that ran out.
pub(crate) fn analyse<T>(budgets: &Budgets, work: impl FnOnce() -> Result<T>) -> Result<T, String> {
    budgets.dependences.run(work).map_err(|error| format!("dependence analysis: {error}"))
}

impl<'a> Obstacles<'a> {
    pub fn find(scop: &'a Scop, budgets: &Budgets) -> Self {
        let share_a_loop = |first, second| Ok(scop.execution().share_a_loop(first, second));
        let find = || carried(scop, &jscop_model::dependences_between(scop, share_a_loop)?);
        Self { scop, carried: analyse(budgets, find) }
    }

    /// For the loop that carries the dependences which are `chosen`.
    pub fn parallelism(&self, chosen: impl Fn(&Carried) -> bool) -> Parallelism {
        let carried = match &self.carried {
            Ok(all) => all.iter().filter(|carried| chosen(carried)).collect_vec(),
            Err(reason) => return Parallelism::Unknown { reason: reason.clone() },
        };
        let variable =
            |carried: &Carried| self.scop.arrays()[carried.array].source_name().to_owned();
        let binding = carried.iter().filter(|carried| !carried.is_reduction);
        match binding.min_by_key(|carried| (!carried.is_exact, carried.least_distance)) {
            Some(nearest) if nearest.is_exact => Parallelism::Sequential {
                distance: nearest.least_distance.into(),
                variable: variable(nearest),
            },
            Some(vague) => Parallelism::Unknown {
                reason: format!("an access to {} may touch several cells", variable(vague)),
            },
            None if carried.is_empty() => Parallelism::Parallel,
            None => {
                let reduction = |(carried, index): (&Carried, usize)| {
                    let statement = &self.scop.statements()[index];
                    let operator = statement.reduction.as_ref()?.operator.clone();
                    Some(CarriedReduction {
                        statement: statement.name.clone(),
                        variable: variable(carried),
                        operator,
                    })
                };
                let ends = carried
                    .iter()
                    .flat_map(|carried| carried.statements.map(|end| (*carried, end)));
                Parallelism::Reduction { reductions: ends.filter_map(reduction).unique().collect() }
            }
        }
    }

    pub fn loops(&self) -> Vec<LoopFacts> {
        let (execution, statements) = (self.scop.execution(), self.scop.statements());
        let mut members = BTreeMap::<_, Vec<_>>::new();
        for (index, statement) in statements.iter().enumerate() {
            for id in execution.paths(index).iter().flat_map(Path::loops).unique() {
                members.entry(id).or_default().push(statement);
            }
        }
        let facts = |(id, members): (LoopId, Vec<&Statement>)| {
            let named = members.iter().find(|statement| !statement.is_copy).unwrap_or(&members[0]);
            LoopFacts {
                name: format!("{}.{}", named.name, id.depth),
                depth: id.depth,
                statements: members.iter().map(|statement| statement.name.clone()).collect(),
                parallelism: self.parallelism(|carried| carried.by == id),
            }
        };
        members.into_iter().map(facts).collect()
    }
}
