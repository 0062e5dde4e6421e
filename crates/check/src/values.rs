//! Where storage has changed, every read still sees its value, and live cells end the same.

use jscop_isl::{Map, Result};
use jscop_model::{AccessId, Sources};
use jscop_schema::Rule;

use crate::order::check_forward;
use crate::trace::{Origin, Tracer};
use crate::witness::{Violation, refuse};
use crate::{Case, Refusal, reductions};

/// One way in which the original looks at an array.
pub(crate) struct Look {
    /// An access of the original; `None` for the program after the region.
    pub reader: Option<AccessId>,
    pub expected: Sources,
    pub found: Vec<Origin>,
}

pub(crate) fn check(case: &Case) -> Result<(), Refusal> {
    let mut tracer = Tracer::new(case);
    for id in case.changes.changed() {
        if let Some(before) = case.changes.before(id)
            && !case.changes.is_rewritten(case.old.access(before).array)
        {
            for origin in tracer.of_access(id)? {
                check_fetch(case, before, &origin)?;
            }
        }
    }
    for array in case.changes.rewritten().filter(|array| *array < case.own_arrays) {
        let mut looks = looks(case, array, &mut tracer)?;
        let updates = reductions::updates(case, array);
        if !updates.is_empty() {
            if all_find_the_expected(case, array, &looks)? {
                continue;
            }
            reductions::allow_reordering(case, &updates, &mut looks)?;
        }
        for look in &looks {
            for origin in &look.found {
                let wrong = unexpected(case, array, &look.expected, origin);
                violation(case, array, look.reader).for_flow(case, array, look, origin, &wrong)?;
            }
        }
    }
    Ok(())
}

fn violation(case: &Case, array: usize, reader: Option<AccessId>) -> Violation {
    let array = case.arrays[array].source_name();
    let message = match reader.map(|id| &case.old.statements[id.statement].name) {
        Some(name) => format!("{name} finds another value of `{array}` than in the original"),
        None => format!("`{array}` ends with another value than in the original"),
    };
    Violation::new(Rule::Values, message)
}

fn looks(case: &Case, array: usize, tracer: &mut Tracer) -> Result<Vec<Look>, Refusal> {
    let mut looks = Vec::new();
    for before in case.old.accesses_to(array) {
        if !case.is_function(&case.old.touches(before))? {
            let array = case.arrays[array].source_name();
            let message = format!(
                "an access to `{array}` may touch several cells, so the array's writes cannot move"
            );
            return Err(refuse(Rule::Premises, message));
        }
        // A may-write that does not happen passes on the value that it finds.
        let access = case.old.access(before);
        if !access.is_write() || !access.must {
            let found = tracer.of_access(case.changes.after(before))?;
            looks.push(Look { reader: Some(before), expected: case.old.sources(before)?, found });
        }
    }
    let old = case.old.writes_to(array).map(|id| case.old.touches(id).range());
    let new = case.new.writes_to(array).map(|id| case.new.touches(id).range());
    if case.arrays[array].live
        && let Some(cells) = old.chain(new).reduce(|all, some| all.union(&some))
    {
        let cells = cells.coalesce();
        let expected = case.old.final_sources(array, &cells)?;
        looks.push(Look { reader: None, expected, found: tracer.of_cells(array, &cells)? });
    }
    Ok(looks)
}

fn all_find_the_expected(case: &Case, array: usize, looks: &[Look]) -> Result<bool> {
    for look in looks {
        for origin in &look.found {
            let wrong = unexpected(case, array, &look.expected, origin);
            if !wrong.intersect_params(case.context).is_empty()? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// The pairs of `origin` that are not what the original has.
fn unexpected(case: &Case, array: usize, expected: &Sources, origin: &Origin) -> Map {
    // Private storage does not start with what the array held.
    let keeps_start = case.old.is_private(array) || !case.new.is_private(array);
    match origin {
        Origin::Written(write, found) => {
            let before = case.changes.before(*write);
            let wanted = expected.writes.iter().filter(|(id, _)| Some(*id) == before);
            wanted.fold(found.clone(), |rest, (_, pairs)| rest.subtract(pairs))
        }
        Origin::Initial(holder, found) if *holder == array && keeps_start => {
            found.subtract(&expected.unwritten)
        }
        _ => origin.pairs().clone(),
    }
}

/// A moved read of an array whose writes are unchanged must get its value from the original's
/// cell, and that fetch must stand between the same writes as the read did.
fn check_fetch(case: &Case, before: AccessId, origin: &Origin) -> Result<(), Refusal> {
    let (access, id) = (case.old.access(before), case.changes.after(before));
    let violation = violation(case, access.array, Some(before)).on(id);
    let (fetch, instances) = match origin {
        Origin::Fetched(fetch, instances) if case.new.access(*fetch).array == access.array => {
            (*fetch, instances)
        }
        _ => return violation.for_instances(case, id.statement, &origin.pairs().domain()),
    };
    let misplaced =
        instances.apply_range(&case.new.access(fetch).relation).subtract(&access.relation);
    violation.for_instances(case, id.statement, &misplaced.domain())?;
    for write in case.old.writes_to(access.array) {
        let writer = case.changes.after(write);
        let earlier = case.old.succession(write, before)?.apply_range(instances);
        let later = case.old.succession(before, write)?.apply_domain(instances);
        check_forward(case, writer, fetch, &earlier, true)?;
        check_forward(case, fetch, writer, &later, true)?;
    }
    Ok(())
}
