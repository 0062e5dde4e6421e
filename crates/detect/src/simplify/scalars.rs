//! Keeps a scalar in the cell that its value ends up in, where no read can tell the difference.
//!
//! So `s = 0; s += ...; C[i][j] = s` becomes `C[i][j] = 0; C[i][j] += ...`, which needs no storage
//! of its own when the loops are tiled.

use itertools::Itertools;
use jscop_expr::{Cond, Var};
use jscop_isl::{Dim, Result, Set};
use jscop_model::{AccessId, Execution, Sources};

use crate::types::body::Term;
use crate::types::cells::{Reach, Reference, Variable};
use crate::types::statement::{Statement, to_model};

/// Each attempt compares all the dataflow of two variables.
const MAX_ACCESSES: usize = 40;
const MAX_DEPTH: usize = 4;
const MAX_FAILURES: usize = 3;

pub(crate) fn merge(
    statements: &mut Vec<Statement>,
    variables: &[Variable],
    context: &Set,
) -> Result<()> {
    // What needs no dataflow comes first, and leaves less for the rest.
    let mut failures = 0;
    while merge_each(statements, variables, is_plainly_free)? {}
    merge_each(statements, variables, |statements, scalar, cell| {
        if is_plainly_free(statements, scalar, cell)? {
            return Ok(true);
        } else if failures == MAX_FAILURES || is_plainly_taken(statements, scalar, cell) {
            return Ok(false);
        }
        let versions = [statements, &merged(statements, scalar, cell)];
        let is_free = same_values(versions, variables, scalar, cell.array, context)?;
        failures += usize::from(!is_free);
        Ok(is_free)
    })
    .map(drop)
}

/// Moves each scalar into the first of its destinations that is free. Says whether any moved.
fn merge_each(
    statements: &mut Vec<Statement>,
    variables: &[Variable],
    mut is_free: impl FnMut(&[Statement], usize, &Reference) -> Result<bool>,
) -> Result<bool> {
    let written = statements.iter().rev().flat_map(Statement::writes).map(|cell| cell.array);
    let mut has_moved = false;
    for scalar in written.filter(|array| !variables[*array].live).unique().collect_vec() {
        for cell in destinations(statements, variables, scalar) {
            if is_free(statements, scalar, &cell)? {
                *statements = merged(statements, scalar, &cell);
                statements.retain(|statement| !statement.is_idle());
                has_moved = true;
                break;
            }
        }
    }
    Ok(has_moved)
}

fn merged(statements: &[Statement], scalar: usize, cell: &Reference) -> Vec<Statement> {
    let mut merged = statements.to_vec();
    for statement in &mut merged {
        let references = statement
            .reads
            .iter_mut()
            .chain(&mut statement.side_writes)
            .chain([&mut statement.write]);
        references
            .filter(|reference| reference.array == scalar)
            .for_each(|reference| reference.clone_from(cell));
    }
    merged
}

/// The cells written by statements that read the scalar, if all its statements can name them.
fn destinations(statements: &[Statement], variables: &[Variable], scalar: usize) -> Vec<Reference> {
    let users = statements
        .iter()
        .filter(|statement| statement.references().any(|reference| reference.array == scalar))
        .collect_vec();
    let shared = users
        .iter()
        .map(|statement| statement.point.shared_loops(&users[0].point))
        .min()
        .unwrap_or(0);
    let fits = |cell: &Reference| {
        let mut is_inner = |variable: &Var| matches!(variable, Var::Dim(depth) if *depth >= shared);
        cell.array != scalar
            && variables[cell.array].element == variables[scalar].element
            && !cell.subscripts.iter().any(|subscript| subscript.mentions(&mut is_inner))
            && has_exact_flow(statements, cell.array)
    };
    users.iter().map(|statement| statement.write.clone()).filter(fits).dedup().collect()
}

fn has_exact_flow(statements: &[Statement], array: usize) -> bool {
    let is_vague = |statement: &Statement| {
        let mut used = statement.references().filter(|cell| cell.array == array);
        used.any(Reference::is_scattered)
            || statement.writes().any(|cell| cell.array == array && cell.reach != Reach::One)
    };
    !statements.iter().any(is_vague)
}

/// Whether some statement wants the cell's own value, or gives it one, while the scalar is in use.
/// This may be wrong: it only saves the dataflow of attempts that nearly always fail.
fn is_plainly_taken(statements: &[Statement], scalar: usize, cell: &Reference) -> bool {
    let reads = |statement: &Statement| statement.reads.iter().any(|read| read.array == scalar);
    let writes = |statement: &Statement| statement.writes().any(|write| write.array == scalar);
    let (Some(first), Some(last)) =
        (statements.iter().position(writes), statements.iter().rposition(reads))
    else {
        return true;
    };
    let is_copy = |statement: &Statement| matches!(statement.body.terms[..], [Term::Read(_)]);
    let in_use = statements.get(first + 1..=last).unwrap_or_default();
    let clobbers = |statement: &Statement| {
        statement.write == *cell
            && !is_copy(statement)
            && statement.point.block == statements[last].point.block
    };
    in_use.iter().any(|statement| reads(statement) && statement.reads.contains(cell))
        || in_use.iter().rev().skip(1).any(|statement| clobbers(statement) && reads(statement))
        || statements.iter().all(|statement| !(statement.write == *cell && reads(statement)))
}

/// The common case, which needs no dataflow. Within each iteration of the loops around all its uses,
/// the scalar is set, used, and done with by the time that a statement overwrites the cell; and in
/// between nothing accesses that cell.
fn is_plainly_free(statements: &[Statement], scalar: usize, cell: &Reference) -> Result<bool> {
    let uses =
        |statement: &&Statement| statement.references().any(|reference| reference.array == scalar);
    let Some((from, to)) =
        statements.iter().positions(|statement| uses(&statement)).minmax().into_option()
    else {
        return Ok(false);
    };
    let depth = statements[from].point.shared_loops(&statements[to].point);
    let iterations = |statement: &Statement, instances: &Set| {
        instances.project_out(Dim::Out, depth, statement.point.loops.len() - depth)
    };
    // The iterations in which the cell would hold the scalar at this point.
    let mut held =
        iterations(&statements[from], &statements[from].point.domain).space().empty_set();
    for statement in &statements[from..=to] {
        let (domain, is_direct) = (&statement.point.domain, statement.point.loops.len() == depth);
        let is_written = statement.writes().any(|write| write.array == scalar);
        let needs_value =
            statement.reads.iter().any(|read| read.array == scalar) || (is_written && !is_direct);
        if needs_value && !iterations(statement, domain).is_subset(&held)? {
            return Ok(false);
        }
        if is_written && statement.writes().any(|write| write.array == cell.array) {
            return Ok(false);
        }
        let finishes = is_direct && statement.write == *cell && statement.side_writes.is_empty();
        let others = statement.reads.iter().chain(statement.writes().filter(|_| !finishes));
        for other in others.filter(|other| other.array == cell.array) {
            let gaps =
                other.subscripts.iter().zip(&cell.subscripts).map(|(a, b)| Cond::zero(a - b));
            let hits = domain.intersect(&Cond::all(gaps).to_set(&domain.space()));
            if !iterations(statement, &hits).is_disjoint(&held)? {
                return Ok(false);
            }
        }
        if finishes {
            held = held.subtract(domain);
        } else if is_written && is_direct {
            held = held.union(domain).coalesce();
        }
    }
    held.is_empty()
}

fn same_values(
    versions: [&[Statement]; 2],
    variables: &[Variable],
    scalar: usize,
    array: usize,
    context: &Set,
) -> Result<bool> {
    let [(old_statements, order), (new_statements, _)] =
        versions.map(|statements| to_model(statements, variables));
    let (old, new) =
        (Execution::new(&old_statements, &order), Execution::new(&new_statements, &order));
    let accesses = new.accesses_to(array).collect_vec();
    let depth =
        accesses.iter().map(|id| versions[0][id.statement].point.loops.len()).max().unwrap_or(0);
    if accesses.len() > MAX_ACCESSES || depth > MAX_DEPTH {
        return Ok(false);
    }
    if variables[array].live {
        let written = new
            .writes_to(array)
            .map(|id| new.touches(id).range())
            .reduce(|all, some| all.union(&some));
        let cells = written.expect("the destination is written").coalesce();
        if !same_sources(
            &old.final_sources(array, &cells)?,
            &new.final_sources(array, &cells)?,
            context,
        )? {
            return Ok(false);
        }
    }
    // A read that is only of the array, and before every write of the scalar, cannot be affected.
    let first_write = old.writes_to(scalar).next().map(|id| id.statement).unwrap_or_default();
    let is_too_early = |id: &AccessId| {
        id.statement < first_write
            && versions[0][id.statement].point.shared_loops(&versions[0][first_write].point) == 0
    };
    for read in accesses.into_iter().filter(|id| !new.access(*id).is_write() && !is_too_early(id)) {
        // Where nothing has written the scalar, the cell may not exist.
        let sources = old.sources(read)?;
        let is_unset = old.access(read).array == scalar
            && !sources.unwritten.intersect_params(context).is_empty()?;
        if is_unset || !same_sources(&sources, &new.sources(read)?, context)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn same_sources(old: &Sources, new: &Sources, context: &Set) -> Result<bool> {
    for (first, second) in [(old, new), (new, old)] {
        for (write, pairs) in &first.writes {
            let other = second.writes.iter().find(|(other, _)| other == write);
            let extra = other.map_or(pairs.clone(), |(_, other)| pairs.subtract(other));
            if !extra.intersect_params(context).is_empty()? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
