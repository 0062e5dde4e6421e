//! An added or moved access names one cell an instance, of the right type, that is surely there.

use jscop_expr::{Cond, Expr};
use jscop_isl::Set;
use jscop_model::{AccessId, Step};
use jscop_schema::Rule;

use crate::witness::{Violation, refuse};
use crate::{Case, Refusal};

pub(crate) fn check(case: &Case) -> Result<(), Refusal> {
    for id in case.changes.changed() {
        check_shape(case, id)?;
        check_cells(case, id)?;
    }
    (0..case.arrays.len()).try_for_each(|array| check_scope(case, array))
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
        if !relation.is_single_valued()?
            && !relation.intersect_params(case.context).is_single_valued()?
        {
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
    let (allowed, message) = if access.array < case.own_arrays {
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
        let Some(sizes) = array.sizes.iter().cloned().collect::<Option<Vec<_>>>() else {
            let message = format!(
                "each size of the new array `{}` must be an affine function of the parameters",
                array.name
            );
            return Err(refuse(Rule::Faults, message));
        };
        let within = |(position, size)| {
            [Cond::at_most(0, Expr::dim(position)), Cond::less(Expr::dim(position), size)]
        };
        let bounds = Cond::all(sizes.into_iter().enumerate().flat_map(within));
        (bounds.to_set(&cells), format!("{name} {verb} outside the bounds of `{}`", array.name))
    };
    let mut outside = touches.subtract(&touches.space().domain().universe().map_to(&allowed));
    if let Some(before) =
        case.changes.before(id).filter(|before| case.old.access(*before).array == access.array)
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

/// A private array is private wherever it is used, once, and nobody reads it afterwards.
fn check_scope(case: &Case, array: usize) -> Result<(), Refusal> {
    let is_scope = |step: &&Step| matches!(step, Step::Private(arrays) if arrays.contains(&array));
    let paths = case.new.accesses_to(array).flat_map(|id| case.new.paths(id.statement));
    let scopes: Vec<_> = paths.map(|path| path.steps.iter().filter(is_scope).count()).collect();
    let name = &case.arrays[array].name;
    if scopes.iter().all(|count| *count == 0) {
        Ok(())
    } else if case.arrays[array].live {
        Err(refuse(
            Rule::Premises,
            format!("`{name}` is read after the region, so it cannot be private"),
        ))
    } else if scopes.iter().any(|count| *count != 1) {
        Err(refuse(
            Rule::Premises,
            format!(
                "each access to the private array `{name}` must be under exactly one `private` mark for it"
            ),
        ))
    } else {
        Ok(())
    }
}
