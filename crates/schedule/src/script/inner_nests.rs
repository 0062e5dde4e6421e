//! `auto` on an order whose tiles, marks or copies must stay. Each plain nest within them is arranged
//! as a SCoP of its own, which has the outer loops as they are.

use std::ops::Range;

use itertools::Itertools;
use jscop_isl::Result;
use jscop_model::{AccessId, Dependence, Error, Mark, Proposal, Statement, Tree};

use super::draft::{Draft, is_unmarked};
use super::loops::counters::smallest_tile;
use crate::layout::around::Around;
use crate::layout::arrangement::Arrangement;
use crate::layout::build;
use crate::nests::problem::Problem;
use crate::nests::skeleton::{Skeleton, seats_of};
use crate::outcome::Outcome;
use crate::profile::sample::nominal_parameters;
use crate::search::arrange::{Breadth, arrange};
use crate::search::log::Log;
use crate::tree::{Loop, counter, tidy};

pub(super) fn finish(before: &Draft) -> Result<Outcome, Error> {
    let mut draft = Draft { notes: Vec::new(), ..before.clone() };
    visit(&mut draft, 0..before.proposal.order.leaves().len(), &Around::default())?;
    tidy(&mut draft.proposal.order);
    if draft.notes.is_empty() {
        draft.notes.push("`auto` found no loop to vectorize".into());
    }
    Ok(Outcome { proposal: Some(draft.proposal), notes: draft.notes, ..Outcome::default() })
}

fn visit(draft: &mut Draft, leaves: Range<usize>, around: &Around) -> Result<()> {
    let mut leaf = leaves.start;
    while leaf < leaves.end {
        let Some(outer) = Loop::around(&draft.proposal.order, leaf, around.depth()) else {
            leaf += 1;
            continue;
        };
        if let Some(arranged) = arranged(draft, &outer, around)? {
            *outer.node(&mut draft.proposal.order) = arranged;
        } else if !matches!(outer.mark, Some(Mark::Vector(_))) {
            let is_jammed = around.is_jammed || matches!(outer.mark, Some(Mark::Jam(_)));
            visit(draft, outer.leaves.clone(), &Around { is_jammed, ..around.with_tile(Some(1)) })?;
        }
        leaf = outer.leaves.end;
    }
    Ok(())
}

/// What takes the loop's place, if the script has left it and all in it as plain loops.
fn arranged(draft: &mut Draft, outer: &Loop, around: &Around) -> Result<Option<Tree>> {
    let node = outer.node(&mut draft.proposal.order).clone();
    let leaves = node.leaves();
    for leaf in &leaves {
        let counters: Vec<_> =
            (outer.depth..leaf.times.len()).map(|at| counter(leaf, at)).try_collect()?;
        if leaf.statement >= draft.scop.statements().len()
            || !counters.iter().all(|own| own.is_plain())
        {
            return Ok(None);
        }
    }
    if !is_unmarked(&node) || !leaves.iter().map(|leaf| leaf.statement).all_unique() {
        return Ok(None);
    }
    let Some(problem) = problem_of(draft, &node, outer.depth)? else { return Ok(None) };
    let begun = Arrangement::whole(&problem);
    let arrangement = arrange(&problem, &begun, around, Breadth::Narrow, &Log::new(false));
    let (Proposal { mut order, .. }, notes) = build::inside_loops(&problem, &arrangement, around)?;
    for leaf in order.leaves_mut() {
        let own = leaves[leaf.statement];
        leaf.times[..outer.depth].clone_from_slice(&own.times[..outer.depth]);
        (leaf.statement, leaf.filter) = (own.statement, own.filter.clone());
    }
    draft.notes.extend(notes);
    Ok(Some(order))
}

/// It has a statement for each leaf of `node`, which is within `depth` loops.
fn problem_of(draft: &Draft, node: &Tree, depth: usize) -> Result<Option<Problem>> {
    let (leaves, all) = (node.leaves(), &draft.proposal.statements);
    let statements = leaves
        .iter()
        .map(|leaf| Statement { domain: leaf.instances(all), ..all[leaf.statement].clone() });
    let mut order = (0..depth).fold(node.clone(), |body, _| Tree::looping(None, body));
    order.leaves_mut().into_iter().enumerate().for_each(|(own, leaf)| leaf.statement = own);
    let statements = statements.collect();
    let scop = draft.scop.running(Proposal { statements, order, ..draft.proposal.clone() });

    let renumbered = |id: AccessId| {
        let statement = leaves.iter().position(|leaf| leaf.statement == id.statement)?;
        Some(AccessId { statement, ..id })
    };
    let inside = |dependence: &Dependence| {
        let (source, sink) = (renumbered(dependence.source)?, renumbered(dependence.sink)?);
        let [from, to] = [source, sink].map(|id| &scop.statements()[id.statement].domain);
        let pairs = dependence.pairs.intersect_domain(from).intersect_range(to);
        Some(Dependence { source, sink, pairs, ..*dependence })
    };
    let dependences = draft.dependences.iter().filter_map(inside).collect_vec();
    let sample = nominal_parameters(draft.scop)?;
    let mut skeleton = Skeleton::seated(&scop, seats_of(scop.order())?, false, &sample)?;
    for (member, leaf) in skeleton.iter_mut().flat_map(|own| &mut own.members).zip(&leaves) {
        for (points, extent) in member.extents.iter_mut().enumerate().skip(depth) {
            extent.tile = smallest_tile(leaf, depth, points)?;
            extent.is_exact |= extent.tile.is_some();
        }
    }
    let problem =
        |own| Ok(Problem::new(&scop, &dependences, own, sample, false)?.on(draft.processor));
    skeleton.map(problem).transpose()
}
