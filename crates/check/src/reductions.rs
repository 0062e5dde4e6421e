//! Lets the updates of a reduction change places although their storage has changed.
//!
//! In the original, a *run* is a stretch of updates of one cell with one operator, with no other
//! access between them. The proposal may chain a run in any order: one update starts from the
//! value that the run started from, every other continues a different one of the run, and whoever
//! saw the run's result sees the update that none continues. Values only flow forward, so that is
//! a single chain through the whole run.

use std::collections::BTreeMap;

use itertools::Itertools;
use jscop_isl::{Map, Result, Set};
use jscop_model::{AccessId, Sources};
use jscop_schema::Rule;

use crate::trace::Origin;
use crate::values::Look;
use crate::witness::Violation;
use crate::{Case, Refusal};

/// A reduction statement, by its accesses in the original.
pub(crate) struct Update<'a> {
    operator: &'a str,
    read: AccessId,
    write: AccessId,
}

/// By the positions of two updates: `{ instance of the first -> instance of the second }`.
type Pairs = BTreeMap<(usize, usize), Map>;

/// An update that may not happen is left out: it would pass on whatever its own cell holds.
pub(crate) fn updates<'a>(case: &Case<'a>, array: usize) -> Vec<Update<'a>> {
    let update = |write: AccessId| {
        let reduction = case.old.statements[write.statement].reduction.as_ref()?;
        let read = AccessId { position: reduction.read, ..write };
        (reduction.write == write.position && case.old.access(write).must).then_some(Update {
            operator: &reduction.operator,
            read,
            write,
        })
    };
    case.old.writes_to(array).filter_map(update).collect()
}

/// Checks the chains, and widens what each look may find accordingly.
pub(crate) fn allow_reordering(
    case: &Case,
    updates: &[Update],
    looks: &mut [Look],
) -> Result<(), Refusal> {
    let look_of = |update: &Update| looks.iter().position(|look| look.reader == Some(update.read));
    let own_looks = updates.iter().filter_map(look_of).collect_vec();
    let instances = updates.iter().map(|update| case.old.touches(update.read).domain());
    let instances = instances.collect_vec();

    let earlier = earlier_in_run(case, updates)?;
    let (mut firsts, mut heads, mut ends) =
        (instances.clone(), instances.clone(), instances.clone());
    let (mut peers, mut links) = (Pairs::new(), Pairs::new());
    for (&(a, b), pairs) in &earlier {
        let others = pairs.union(&earlier[&(b, a)].reverse());
        let link = others.intersect(&written_by(case, &looks[own_looks[a]], &updates[b], &others));
        firsts[b] = firsts[b].subtract(&pairs.range());
        heads[a] = heads[a].subtract(&link.domain());
        ends[b] = ends[b].subtract(&link.range());
        peers.insert((a, b), others);
        links.insert((a, b), link);
    }
    check_chains(case, updates, &peers, &links, &heads)?;

    let mut runs = peers;
    for (index, instances) in instances.iter().enumerate() {
        runs.entry((index, index)).and_modify(|run| *run = run.union(&instances.identity()));
    }
    let before = own_looks.iter().map(|look| looks[*look].expected.clone()).collect_vec();
    for (index, look) in own_looks.iter().enumerate() {
        looks[*look].expected = start_of_run(index, &runs, &firsts, &before);
    }
    for look in looks.iter_mut() {
        look.expected.writes = with_new_ends(&look.expected, updates, &runs, &ends);
    }
    for ((a, b), link) in links {
        looks[own_looks[a]].expected.writes.push((updates[b].write, link));
    }
    Ok(())
}

fn earlier_in_run(case: &Case, updates: &[Update]) -> Result<Pairs> {
    let mut earlier = Pairs::new();
    let all = || updates.iter().enumerate();
    for ((a, first), (b, second)) in all().cartesian_product(all()) {
        if first.operator != second.operator {
            continue;
        }
        let is_of_run = |id: &AccessId| {
            let mut alike = updates.iter().filter(|other| other.operator == first.operator);
            alike.any(|other| [other.read, other.write].contains(id))
        };
        let mut pairs = case.old.succession(first.write, second.read)?;
        let array = case.old.access(first.write).array;
        for other in case.old.accesses_to(array).filter(|id| !is_of_run(id)) {
            let onwards = case.old.succession(other, second.write)?;
            pairs = pairs.subtract(&case.old.succession(first.read, other)?.apply_range(&onwards));
        }
        earlier.insert((a, b), pairs.coalesce());
    }
    Ok(earlier)
}

/// `{ reader -> instance of the update whose result it finds }`, in the space of `like`.
fn written_by(case: &Case, look: &Look, update: &Update, like: &Map) -> Map {
    look.found.iter().fold(like.space().empty_map(), |all, origin| match origin {
        Origin::Written(write, pairs) if *write == case.changes.after(update.write) => {
            all.union(pairs)
        }
        _ => all,
    })
}

/// No two updates of a run start it, and no two continue the same one.
fn check_chains(
    case: &Case,
    updates: &[Update],
    peers: &Pairs,
    links: &Pairs,
    heads: &[Set],
) -> Result<(), Refusal> {
    for (&(a, b), pairs) in peers {
        let mut forks = pairs.intersect_domain(&heads[a]).intersect_range(&heads[b]);
        for ((_, continued), link) in links.range((a, 0)..(a + 1, 0)) {
            let siblings = link.apply_range(&links[&(b, *continued)].reverse());
            forks = forks.union(&siblings.intersect(pairs));
        }
        let array = case.arrays[case.old.access(updates[a].read).array].source_name();
        let message = format!("two updates of `{array}` are not applied one upon the other");
        let [first, second] = [a, b].map(|index| case.changes.after(updates[index].read));
        Violation::new(Rule::Values, message).for_instance_pairs(
            case,
            [first.statement, second.statement],
            &forks,
        )?;
    }
    Ok(())
}

/// For each instance of an update, what the first of its run saw in the original.
fn start_of_run(update: usize, runs: &Pairs, firsts: &[Set], expected: &[Sources]) -> Sources {
    let unwritten = expected[update].unwritten.space().empty_map();
    let mut start = Sources { writes: Vec::new(), unwritten };
    for ((_, other), run) in runs.range((update, 0)..(update + 1, 0)) {
        let (first, seen) = (run.intersect_range(&firsts[*other]), &expected[*other]);
        start.unwritten = start.unwritten.union(&first.apply_range(&seen.unwritten));
        start.writes.extend(seen.writes.iter().map(|(id, pairs)| (*id, first.apply_range(pairs))));
    }
    start
}

/// Replaces the last update of each run by the one that now ends its chain.
fn with_new_ends(
    expected: &Sources,
    updates: &[Update],
    runs: &Pairs,
    ends: &[Set],
) -> Vec<(AccessId, Map)> {
    let mut writes = Vec::new();
    for (write, pairs) in &expected.writes {
        let Some(last) = updates.iter().position(|update| update.write == *write) else {
            writes.push((*write, pairs.clone()));
            continue;
        };
        for ((_, other), run) in runs.range((last, 0)..(last + 1, 0)) {
            let end = pairs.apply_range(run).intersect_range(&ends[*other]);
            writes.push((updates[*other].write, end));
        }
    }
    writes
}
