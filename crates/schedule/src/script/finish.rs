//! `auto` on an order whose tiles, marks or copies must stay: the plain loops inside them are
//! distributed, and each nest gets the register tile that the cost model likes best.

use std::ops::Range;

use itertools::{Itertools, iproduct};
use jscop_isl::{Map, Result};
use jscop_model::{Error, Leaf, Mark, Proposal};

use super::Draft;
use super::auto::is_unmarked;
use super::counters::counters;
use super::marks::native_lanes;
use super::nest::{Loop, part, tidy};
use crate::cost::estimate::estimate;
use crate::outcome::Outcome;

const VECTORS: [u32; 3] = [1, 2, 4];
const COPIES: [u32; 2] = [4, 8];

pub(super) fn finish(before: &Draft) -> Result<Outcome, Error> {
    let mut draft = Draft { notes: Vec::new(), ..before.clone() };
    visit(&mut draft, 0..before.proposal.order.leaves().len(), 0, true)?;
    tidy(&mut draft.proposal.order);
    if draft.notes.is_empty() {
        draft.notes.push("`auto` found no loop to vectorize".into());
    }
    Ok(Outcome { proposal: Some(draft.proposal), notes: draft.notes })
}

fn visit(
    draft: &mut Draft,
    leaves: Range<usize>,
    depth: usize,
    may_jam: bool,
) -> Result<(), Error> {
    let mut leaf = leaves.start;
    while leaf < leaves.end {
        let Some(mut outer) = Loop::around(&draft.proposal.order, leaf, depth) else {
            leaf += 1;
            continue;
        };
        let is_open = is_open(draft, &outer)?;
        if is_open {
            let end = first_cut(draft, &outer)?;
            outer.cut(&mut draft.proposal.order, [end]);
            outer.leaves.end = end;
        }
        let chain = Loop::chain(&draft.proposal.order, leaf);
        let is_perfect = chain.last().is_some_and(|inner| inner.leaves == outer.leaves)
            && outer.leaves_in(&draft.proposal.order).iter().map(|own| own.times.len()).all_equal();
        match outer.mark {
            _ if is_open && is_perfect => choose(draft, &chain[depth..], may_jam)?,
            Some(Mark::Vector(_)) => {}
            mark => {
                let may_jam = may_jam && !matches!(mark, Some(Mark::Jam(_)));
                visit(draft, outer.leaves.clone(), depth + 1, may_jam)?;
            }
        }
        leaf = outer.leaves.end;
    }
    Ok(())
}

/// Whether the script has left this loop, and all in it, as plain loops.
fn is_open(draft: &mut Draft, outer: &Loop) -> Result<bool> {
    for leaf in outer.leaves_in(&draft.proposal.order) {
        if leaf.statement >= draft.scop.statements().len()
            || !counters(leaf)?[outer.depth..].iter().all(|counter| counter.is_plain())
        {
            return Ok(false);
        }
    }
    Ok(is_unmarked(outer.node(&mut draft.proposal.order)))
}

/// The dependences from one leaf to another within an iteration of the first `depth` loops.
fn open_pairs<'a>(
    draft: &'a Draft,
    [from, to]: [&'a Leaf; 2],
    depth: usize,
) -> impl Iterator<Item = Map> {
    let between = draft.dependences.iter().filter(move |dependence| {
        !dependence.is_repeat
            && (dependence.source.statement, dependence.sink.statement)
                == (from.statement, to.statement)
    });
    between.map(move |dependence| {
        let pairs = dependence.pairs.intersect_domain(&from.filter).intersect_range(&to.filter);
        let times = from.times.iter().zip(&to.times).take(depth);
        times.fold(pairs, |pairs, (first, second)| pairs.intersect(&first.eq_map(second)))
    })
}

/// The end of the shortest run of leaves into which no dependence leads back.
fn first_cut(draft: &Draft, outer: &Loop) -> Result<usize> {
    let (leaves, mut end) = (outer.leaves_in(&draft.proposal.order), 1);
    for (to, from) in (0..leaves.len()).tuple_combinations() {
        if to < end && from >= end {
            for pairs in open_pairs(draft, [leaves[from], leaves[to]], outer.depth) {
                end = if pairs.is_empty()? { end } else { from + 1 };
            }
        }
    }
    Ok(outer.leaves.start + end)
}

fn is_parallel(draft: &Draft, outer: &Loop, depth: usize) -> Result<bool> {
    let leaves = outer.leaves_in(&draft.proposal.order);
    for (from, to) in iproduct!(&leaves, &leaves) {
        let together = from.times[depth].eq_map(&to.times[depth]);
        for pairs in open_pairs(draft, [from, to], outer.depth) {
            if !pairs.is_subset(&together)? {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Only loops that no dependence crosses move, so every choice is legal.
fn choose(draft: &mut Draft, nest: &[Loop], may_jam: bool) -> Result<(), Error> {
    let (outer, inner) = (&nest[0], &nest[nest.len() - 1]);
    let (mut parallel, mut sequential) = (Vec::new(), Vec::new());
    for Loop { depth, .. } in nest {
        if is_parallel(draft, outer, *depth)? { &mut parallel } else { &mut sequential }
            .push(*depth);
    }
    let cycles = |order: &_| {
        let order = part(order, outer.leaves.clone()).expect("a loop has leaves");
        estimate(draft.scop, &Proposal { order, ..draft.proposal.clone() })
    };
    let (mut least, mut best) = (cycles(&draft.proposal.order)?, None);
    let jams = iproduct!(parallel.iter().copied(), COPIES).filter(|_| may_jam);
    let lanes = VECTORS.map(|vectors| (vectors * native_lanes(draft, outer)).min(Mark::MAX_LANES));
    for (&vector, lanes, jam) in iproduct!(&parallel, lanes, jams.map(Some).chain([None])) {
        let jam = jam.map(|(depth, copies)| (depth, Mark::Jam(copies)));
        let marks = jam.into_iter().chain([(vector, Mark::Vector(lanes))]).collect_vec();
        let marked = marks.iter().map(|(depth, _)| *depth).collect_vec();
        if !marked.iter().all_unique() {
            continue;
        }
        let mut order = draft.proposal.order.clone();
        for (depth, mark) in &marks {
            inner.at(&order, *depth).set_mark(&mut order, Some(*mark));
        }
        let others = parallel.iter().filter(|depth| !marked.contains(depth));
        inner.permute(&mut order, &others.chain(&marked).chain(&sequential).copied().collect_vec());
        let cost = cycles(&order)?;
        if cost < least {
            (least, best) = (cost, Some(order));
        }
    }
    if let Some(order) = best {
        draft.proposal.order = order;
        let chain = Loop::chain(&draft.proposal.order, inner.leaf);
        let describe = |own: &Loop| Some(format!("{}: {}", own.name(&draft.proposal), own.mark?));
        let note = chain[outer.depth..].iter().filter_map(describe).join(", ");
        draft.notes.push(note);
    }
    Ok(())
}
