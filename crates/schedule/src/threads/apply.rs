//! Puts a chosen parallel loop into the tree, with its private storage.

use itertools::Itertools;
use jscop_expr::Expr;
use jscop_isl::{Result, Set};
use jscop_model::{AccessId, Execution, Leaf, Mark, Proposal, Scop, Tree};

use super::choose::{Along, Pick, Strips, Wave, mark_of};
use super::totals::buffered;
use crate::copies::buffers::{self, Expansion};
use crate::layout::steps::array_name;
use crate::nests::privatize::{last_writes, sizes};
use crate::tree::Loop;

/// Gives a note on what was done.
pub(crate) fn apply(scop: &Scop, proposal: &mut Proposal, pick: &Pick) -> Result<String> {
    let Pick { place, across, wave, totals, .. } = pick;
    let (depth, mut body) = (place.depth(), place.node(&proposal.order).clone());
    let note = describe(proposal, &body, pick);

    let along = wave.as_ref().map(|wave| &wave.along);
    // A loop whose counter a new one determines would have a single iteration.
    let inner_mark = mark_of(&body.children()[0]);
    let replaces_first = across.depth == depth && across.size == 1 && mark_of(&body).is_none();
    let replaces_second = replaces_first
        && matches!(along, Some(Along::Loop(Strips { size: 1, .. })))
        && inner_mark.is_none();
    let replaced = usize::from(replaces_first) + usize::from(replaces_second);
    for leaf in body.leaves_mut() {
        let diagonal = wave.as_ref().map(|wave| wave.counter(*across, leaf));
        let new = diagonal.into_iter().chain([across.counter(leaf)]).collect_vec();
        leaf.times.splice(depth..depth + replaced, new);
    }
    for _ in 0..replaced {
        body = body.children()[0].clone();
    }

    let outer_loops = depth + 1 + usize::from(wave.is_some());
    let (mut arrays, mut copies) = (Vec::new(), Vec::new());
    for array in &pick.private {
        if let Some((private, copy)) = privatize(scop, proposal, &body, *array, outer_loops)? {
            arrays.push(private);
            copies.extend(copy);
        }
    }
    if !arrays.is_empty() {
        let parts = Tree::sequence([body].into_iter().chain(copies));
        body = Tree::Private { arrays, body: Box::new(parts) };
    }
    let node = match wave {
        Some(_) => Tree::looping(None, Tree::looping(Some(Mark::Parallel), body)),
        None if totals.is_empty() => Tree::looping(Some(Mark::Parallel), body),
        None => buffered(proposal, totals, depth, Tree::looping(Some(Mark::Reduce), body))?,
    };
    *proposal.order.descendant(&place.path) = node;
    Ok(note)
}

/// The cells of the array that are used, and the sides of a box around them if there is one.
pub(super) fn footprint(
    scop: &Scop,
    proposal: &Proposal,
    array: usize,
) -> Result<Option<(Set, Vec<Expr>)>> {
    let execution = Execution::new(&proposal.statements, &proposal.order);
    let touched = execution.accesses_to(array).map(|id| execution.touches(id).range());
    let Some(cells) = touched.reduce(|all, some| all.union(&some).coalesce()) else {
        return Ok(None);
    };
    Ok(sizes(&cells, scop.context())?.map(|sizes| (cells, sizes)))
}

/// The new array, and the loops that keep its final values. `None` if a parallel loop further in
/// has made it private already.
fn privatize(
    scop: &Scop,
    proposal: &mut Proposal,
    body: &Tree,
    array: usize,
    outer_loops: usize,
) -> Result<Option<(usize, Option<Tree>)>> {
    let leaves = body.leaves();
    let users = |leaf: &&Leaf| {
        let (statement, own) = (leaf.statement, &proposal.statements[leaf.statement]);
        let positions = own.accesses.iter().positions(|access| access.array == array);
        positions.filter(|_| !own.is_copy).map(move |position| AccessId { statement, position })
    };
    let users = leaves.iter().flat_map(users).map(|id| (id, &[][..])).collect_vec();
    let Some((cells, sizes)) = footprint(scop, proposal, array)?.filter(|_| !users.is_empty())
    else {
        return Ok(None);
    };
    let last_writes = last_writes(scop, array, &cells, |write| {
        let leaf = leaves.iter().find(|leaf| leaf.statement == write.statement);
        Ok(leaf.map(|leaf| leaf.filter.map_by(&leaf.times[..outer_loops])))
    })?;
    let last_writes = last_writes.as_ref();
    let expansion = Expansion { users, array, sizes: &sizes, spread: &[], last_writes };
    let times = (0..outer_loops).map(Expr::dim).collect_vec();
    buffers::privatize(proposal, &expansion, &times).map(Some)
}

fn describe(proposal: &Proposal, node: &Tree, pick: &Pick) -> String {
    let statements = node.leaves().into_iter().map(|leaf| &proposal.statements[leaf.statement]);
    let (copies, own): (Vec<_>, Vec<_>) = statements.partition(|statement| statement.is_copy);
    let named = if own.is_empty() { copies } else { own };
    let names = named.iter().map(|statement| &statement.name).unique().join(", ");
    let name = |Strips { depth, size }| match size {
        1 => format!("level {depth}"),
        _ => format!("level {depth} in strips of {size}"),
    };
    let across = name(pick.across);
    let mut parts = vec![match pick.wave.as_ref().map(|wave| &wave.along) {
        None => format!("threads share {across}"),
        Some(Along::Loop(along)) => {
            format!("threads share wavefronts of {across} and {}", name(*along))
        }
        Some(Along::Cells { size, .. }) => {
            format!("threads share wavefronts of {across} and of {size} columns")
        }
    }];
    let private = pick.private.iter().map(|array| proposal.arrays[*array].source_name());
    parts.extend(private.map(|array| format!("each with its own `{array}`")));
    let totals = pick.totals.iter().map(|total| proposal.arrays[total.array].source_name());
    let totals = totals.unique().map(|array| format!("`{array}`")).join(", ");
    parts.extend(
        (!totals.is_empty()).then(|| format!("in chunks with partial results for {totals}")),
    );
    format!("{names}: {}", parts.join(", "))
}

/// As a script has it.
pub(super) fn step(proposal: &Proposal, pick: &Pick) -> String {
    let Pick { place, across, wave, totals, .. } = pick;
    let name = |depth| {
        let own = Loop::around(&proposal.order, place.first_leaf, depth);
        own.expect("the loop is there").name(proposal)
    };
    let (outer, mut words) = (name(place.depth()), Vec::new());
    let strips = format!("{} {}", name(across.depth), across.size);
    words.push(match wave {
        None if totals.is_empty() => format!("threads {outer} {strips}"),
        None => format!("chunks {outer} {strips}"),
        Some(Wave { slope, along: Along::Loop(along) }) => {
            format!("wavefront {strips} {} {} slope {slope}", name(along.depth), along.size)
        }
        Some(Wave { slope, along: Along::Cells { size, .. } }) => {
            format!("wavefront {strips} columns {size} slope {slope}")
        }
    });
    let summed = totals.iter().map(|total| ("sum", total.array)).unique();
    let arrays = summed.chain(pick.private.iter().map(|array| ("private", *array)));
    words.extend(
        arrays.map(|(word, array)| format!("{word} {}", array_name(&proposal.arrays, array))),
    );
    words.join(" ")
}
