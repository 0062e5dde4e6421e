//! An added or moved access names one cell an instance, of the right type, that is surely there.

use jscop_expr::{Cond, Expr};
use jscop_isl::Set;
use jscop_model::AccessId;
use jscop_schema::Rule;

use crate::witness::{Violation, refuse};
use crate::{Case, Refusal};

pub(crate) fn check(case: &Case) -> Result<(), Refusal> {
    for (index, array) in case.arrays.iter().enumerate() {
        if let Some(message) = case.new.scope_fault(index, array) {
            return Err(refuse(Rule::Premises, message));
        }
        if is_allocated(case, index) && array.sizes.contains(&None) {
            let name = &array.name;
            let message =
                format!("each size of `{name}` must be an affine function of the parameters");
            return Err(refuse(Rule::Faults, message));
        }
    }
    for id in case.changes.changed() {
        check_shape(case, id)?;
        check_cells(case, id)?;
    }
    Ok(())
}

/// Whether the generated code provides the array's memory.
fn is_allocated(case: &Case, array: usize) -> bool {
    array >= case.own_arrays || case.new.is_private(array)
}

fn check_shape(case: &Case, id: AccessId) -> Result<(), Refusal> {
    let statement = &case.new.statements[id.statement];
    let (name, array) = (&statement.name, &case.arrays[case.new.access(id).array]);
    let touches = case.new.touches(id);
    let (instances, holder) = match case.changes.before(id) {
        Some(before) => (case.old.touches(before).domain(), case.old.access(before).array),
        None => (statement.domain.clone(), statement.accesses[0].array),
    };
    let holder = &case.arrays[holder];
    if holder.name != array.name && (holder.element.is_none() || holder.element != array.element) {
        let message = format!(
            "{name} keeps values of `{}` in `{}`, which is not known to have that type",
            holder.name, array.name
        );
        return Err(refuse(Rule::Faults, message));
    }
    let made = touches.domain();
    Violation::new(
        Rule::Premises,
        format!("an instance of {name} no longer makes its access to `{}`", holder.name),
    )
    .for_instances(case, id.statement, &instances.subtract(&made))?;
    Violation::new(
        Rule::Premises,
        format!("an instance of {name} makes an access to `{}` that it did not make", array.name),
    )
    .for_instances(case, id.statement, &made.subtract(&instances))?;
    let before = case.changes.before(id).map(|before| case.old.touches(before));
    for relation in [touches].into_iter().chain(before) {
        if !case.is_function(&relation)? {
            let message = format!(
                "an access of {name} is added or moved, so it must name one cell for each instance"
            );
            return Err(refuse(Rule::Premises, message));
        }
    }
    Ok(())
}

fn check_cells(case: &Case, id: AccessId) -> Result<(), Refusal> {
    let access = case.new.access(id);
    let (name, array) = (&case.new.statements[id.statement].name, &case.arrays[access.array]);
    let touches = case.new.touches(id);
    let cells = touches.space().range();
    let verb = if access.is_write() { "writes" } else { "reads" };
    let (allowed, message) = if !is_allocated(case, access.array) {
        let certain = certain_cells(case, access.array, access.is_write(), cells.empty_set())?;
        let deed = if access.is_write() { "write" } else { "access" };
        (
            certain,
            format!(
                "{name} {verb} a cell of `{}` that the original is not certain to {deed}",
                array.name
            ),
        )
    } else {
        let within = |(position, size)| {
            [Cond::at_most(0, Expr::dim(position)), Cond::less(Expr::dim(position), size)]
        };
        let bounds = Cond::all(array.sizes.iter().flatten().enumerate().flat_map(within));
        (bounds.to_set(&cells), format!("{name} {verb} outside the bounds of `{}`", array.name))
    };
    let mut outside = touches.subtract(&touches.space().domain().universe().map_to(&allowed));
    if let Some(before) = case.changes.before(id)
        && case.old.access(before).array == access.array
        && !is_allocated(case, access.array)
    {
        outside = outside.subtract(&case.old.access(before).relation);
    }
    Violation::new(Rule::Faults, message).on(id).for_instances(
        case,
        id.statement,
        &outside.domain(),
    )
}

fn certain_cells(case: &Case, array: usize, written: bool, mut cells: Set) -> Result<Set, Refusal> {
    for id in case.old.accesses_to(array) {
        let (access, touches) = (case.old.access(id), case.old.touches(id));
        if access.must && (access.is_write() || !written) && touches.is_single_valued()? {
            cells = cells.union(&touches.range());
        }
    }
    Ok(cells.coalesce())
}
