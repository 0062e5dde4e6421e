//! Keeps a scalar in the cell that its value ends up in, where no read can tell the difference.
//!
//! So `s = 0; s += ...; C[i][j] = s` becomes `C[i][j] = 0; C[i][j] += ...`, which needs no storage
//! of its own when the loops are tiled.

use itertools::Itertools;
use jscop_expr::{Cond, Var};
use jscop_isl::{Dim, Result, Set};
use jscop_model::{AccessId, Execution, Sources};

use crate::Term;
use crate::draft::{self, Draft, Reach, Reference, Variable};

/// Each attempt compares all the dataflow of two variables.
const MAX_ACCESSES: usize = 40;
const MAX_DEPTH: usize = 4;
const MAX_FAILURES: usize = 3;

pub(crate) fn merge(drafts: &mut Vec<Draft>, variables: &[Variable], context: &Set) -> Result<()> {
    // What needs no dataflow comes first, and leaves less for the rest.
    let mut failures = 0;
    while merge_each(drafts, variables, is_plainly_free)? {}
    merge_each(drafts, variables, |drafts, scalar, cell| {
        if is_plainly_free(drafts, scalar, cell)? {
            return Ok(true);
        } else if failures == MAX_FAILURES || is_plainly_taken(drafts, scalar, cell) {
            return Ok(false);
        }
        let versions = [drafts, &merged(drafts, scalar, cell)];
        let is_free = same_values(versions, variables, scalar, cell.array, context)?;
        failures += usize::from(!is_free);
        Ok(is_free)
    })
    .map(drop)
}

/// Moves each scalar into the first of its destinations that is free. Says whether any moved.
fn merge_each(
    drafts: &mut Vec<Draft>,
    variables: &[Variable],
    mut is_free: impl FnMut(&[Draft], usize, &Reference) -> Result<bool>,
) -> Result<bool> {
    let written = drafts.iter().rev().flat_map(Draft::writes).map(|cell| cell.array);
    let mut has_moved = false;
    for scalar in written.filter(|array| !variables[*array].live).unique().collect_vec() {
        for cell in destinations(drafts, variables, scalar) {
            if is_free(drafts, scalar, &cell)? {
                *drafts = merged(drafts, scalar, &cell);
                drafts.retain(|draft| !draft.is_idle());
                has_moved = true;
                break;
            }
        }
    }
    Ok(has_moved)
}

fn merged(drafts: &[Draft], scalar: usize, cell: &Reference) -> Vec<Draft> {
    let mut merged = drafts.to_vec();
    for draft in &mut merged {
        let references =
            draft.reads.iter_mut().chain(&mut draft.side_writes).chain([&mut draft.write]);
        references
            .filter(|reference| reference.array == scalar)
            .for_each(|reference| reference.clone_from(cell));
    }
    merged
}

/// The cells written by statements that read the scalar, if all its statements can name them.
fn destinations(drafts: &[Draft], variables: &[Variable], scalar: usize) -> Vec<Reference> {
    let users = drafts
        .iter()
        .filter(|draft| draft.references().any(|reference| reference.array == scalar))
        .collect_vec();
    let shared =
        users.iter().map(|draft| draft.site.shared_loops(&users[0].site)).min().unwrap_or(0);
    let fits = |cell: &Reference| {
        let mut is_inner = |variable: &Var| matches!(variable, Var::Dim(depth) if *depth >= shared);
        cell.array != scalar
            && variables[cell.array].element == variables[scalar].element
            && !cell.subscripts.iter().any(|subscript| subscript.mentions(&mut is_inner))
            && has_exact_flow(drafts, cell.array)
    };
    users.iter().map(|draft| draft.write.clone()).filter(fits).dedup().collect()
}

fn has_exact_flow(drafts: &[Draft], array: usize) -> bool {
    let is_vague = |draft: &Draft| {
        let mut used = draft.references().filter(|cell| cell.array == array);
        used.any(Reference::is_scattered)
            || draft.writes().any(|cell| cell.array == array && cell.reach != Reach::One)
    };
    !drafts.iter().any(is_vague)
}

/// Whether some statement wants the cell's own value, or gives it one, while the scalar is in use.
/// This may be wrong: it only saves the dataflow of attempts that nearly always fail.
fn is_plainly_taken(drafts: &[Draft], scalar: usize, cell: &Reference) -> bool {
    let reads = |draft: &Draft| draft.reads.iter().any(|read| read.array == scalar);
    let writes = |draft: &Draft| draft.writes().any(|write| write.array == scalar);
    let (Some(first), Some(last)) =
        (drafts.iter().position(writes), drafts.iter().rposition(reads))
    else {
        return true;
    };
    let is_copy = |draft: &Draft| matches!(draft.body.terms[..], [Term::Read(_)]);
    let in_use = drafts.get(first + 1..=last).unwrap_or_default();
    let clobbers = |draft: &Draft| {
        draft.write == *cell && !is_copy(draft) && draft.site.block == drafts[last].site.block
    };
    in_use.iter().any(|draft| reads(draft) && draft.reads.contains(cell))
        || in_use.iter().rev().skip(1).any(|draft| clobbers(draft) && reads(draft))
        || drafts.iter().all(|draft| !(draft.write == *cell && reads(draft)))
}

/// The common case, which needs no dataflow. Within each iteration of the loops around all its uses,
/// the scalar is set, used, and done with by the time that a statement overwrites the cell; and in
/// between nothing touches that cell.
fn is_plainly_free(drafts: &[Draft], scalar: usize, cell: &Reference) -> Result<bool> {
    let uses = |draft: &&Draft| draft.references().any(|reference| reference.array == scalar);
    let Some((from, to)) = drafts.iter().positions(|draft| uses(&draft)).minmax().into_option()
    else {
        return Ok(false);
    };
    let depth = drafts[from].site.shared_loops(&drafts[to].site);
    let iterations = |draft: &Draft, instances: &Set| {
        instances.project_out(Dim::Out, depth, draft.site.loops.len() - depth)
    };
    // The iterations in which the cell would hold the scalar at this point.
    let mut held = iterations(&drafts[from], &drafts[from].site.domain).space().empty_set();
    for draft in &drafts[from..=to] {
        let (domain, is_direct) = (&draft.site.domain, draft.site.loops.len() == depth);
        let is_written = draft.writes().any(|write| write.array == scalar);
        let needs_value =
            draft.reads.iter().any(|read| read.array == scalar) || (is_written && !is_direct);
        if needs_value && !iterations(draft, domain).is_subset(&held)? {
            return Ok(false);
        }
        if is_written && draft.writes().any(|write| write.array == cell.array) {
            return Ok(false);
        }
        let finishes = is_direct && draft.write == *cell && draft.side_writes.is_empty();
        let others = draft.reads.iter().chain(draft.writes().filter(|_| !finishes));
        for other in others.filter(|other| other.array == cell.array) {
            let gaps =
                other.subscripts.iter().zip(&cell.subscripts).map(|(a, b)| Cond::zero(a - b));
            let hits = domain.intersect(&Cond::all(gaps).to_set(&domain.space()));
            if !iterations(draft, &hits).is_disjoint(&held)? {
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
    versions: [&[Draft]; 2],
    variables: &[Variable],
    scalar: usize,
    array: usize,
    context: &Set,
) -> Result<bool> {
    let [(old_statements, order), (new_statements, _)] =
        versions.map(|drafts| draft::to_model(drafts, variables));
    let (old, new) =
        (Execution::new(&old_statements, &order), Execution::new(&new_statements, &order));
    let accesses = new.accesses_to(array).collect_vec();
    let depth =
        accesses.iter().map(|id| versions[0][id.statement].site.loops.len()).max().unwrap_or(0);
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
            && versions[0][id.statement].site.shared_loops(&versions[0][first_write].site) == 0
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
