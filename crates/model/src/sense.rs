//! What an original must meet to have one meaning.

use itertools::Itertools;
use jscop_isl::{Result, Set};

use crate::read::invalid;
use crate::{Carrier, Error, Path, Scop, Statement};

/// `repeated` has the instances that a flat map gave several timestamps.
pub(crate) fn check(scop: &Scop, repeated: &[(usize, Set)]) -> Result<(), Error> {
    let execution = scop.execution();
    for (index, statement) in scop.statements.iter().enumerate() {
        let refuse = |key, cause| {
            Err(invalid(
                &format!("/statements/{index}/{key}"),
                format!("{} {cause}", statement.name),
            ))
        };
        if !statement.domain.is_bounded()?
            && !statement.domain.intersect_params(&scop.context).is_bounded()?
        {
            return refuse("domain", "has infinitely many instances");
        }
        let coverage = execution.coverage(index, repeated)?;
        if is_possible(scop, &coverage.repeated)? {
            return refuse("schedule", "has instances that run more than once");
        }
        if is_possible(scop, &coverage.missed)? {
            return refuse("schedule", "has instances that the schedule misses");
        }
        if !updates_one_cell(statement)? {
            return refuse("reduction", "must first read and then write the same cell");
        }
    }
    for (index, array) in scop.arrays.iter().enumerate() {
        if let Some(cause) = execution.scope_fault(index, array) {
            return Err(invalid("/schedTree", cause));
        }
    }
    check_ordered(scop)
}

fn is_possible(scop: &Scop, set: &Set) -> Result<bool> {
    Ok(!set.is_empty()? && !set.intersect_params(&scop.context).is_empty()?)
}

fn updates_one_cell(statement: &Statement) -> Result<bool> {
    let Some(reduction) = &statement.reduction else { return Ok(true) };
    let [read, write] = [reduction.read, reduction.write].map(|at| statement.accesses.get(at));
    let (Some(read), Some(write)) = (read, write) else { return Ok(false) };
    Ok(!read.is_write()
        && write.is_write()
        && reduction.read < reduction.write
        && read.array == write.array
        && (read.relation.plain_is_equal(&write.relation)?
            || statement.touches(reduction.read).is_equal(&statement.touches(reduction.write))?))
}

/// No two conflicting instances have equal timestamps.
fn check_ordered(scop: &Scop) -> Result<(), Error> {
    let execution = scop.execution();
    let statements = 0..scop.statements.len();
    let has_ties = |path: &Path| Ok(path.has_unordered_branch() || path.may_repeat_timestamps()?);
    let any_ties = |index| {
        execution.paths(index).iter().try_fold(false, |any, path| Ok(any || has_ties(path)?))
    };
    let suspects: Vec<bool> = statements.map(any_ties).collect::<Result<_>>()?;
    for array in 0..scop.arrays.len() {
        let accesses =
            execution.accesses_to(array).filter(|id| suspects[id.statement]).collect_vec();
        for (first, second) in execution.conflicts(&accesses) {
            for (a, b, pairs) in execution.meetings(first, second)? {
                let levels = a.levels(b, &pairs)?;
                if let Some(last) = levels.last()
                    && matches!(last.carrier, Carrier::Nothing)
                    && is_possible(scop, &last.pairs.wrap())?
                {
                    let [a, b] = [first, second].map(|id| &scop.statements[id.statement].name);
                    let cause = format!(
                        "instances of {a} and {b} conflict, and the schedule does not order them"
                    );
                    return Err(invalid(
                        &format!("/statements/{}/schedule", second.statement),
                        cause,
                    ));
                }
            }
        }
    }
    Ok(())
}
