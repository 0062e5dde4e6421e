//! Loops that a branch on data can skip, as in `if (a[i][k] != 0) for (j ...)`.
//!
//! Under masks, the new code would go through their iterations even when they are skipped, and could
//! hold no cell in a register. So, unless the user asks for that, the branch is assumed never to skip
//! them, and a probe sees whether the data is so.

use std::collections::HashSet;

use jscop_expr::{Cond, Expr};
use jscop_llvm::{Block, Loop, Opcode, Value};
use jscop_schema::AssumptionKind;

use crate::assumptions::{Cause, lengths_of};
use crate::chains::{Chain, base_of};
use crate::domains::Modeller;
use crate::draft::{Draft, Reference, Site};
use crate::memory::Memory;
use crate::probes::{Probe, Slice};
use crate::sites::Sites;
use crate::symbolic::Evaluator;
use crate::{Result, Term, refuse};

/// For each time that a loop is skipped under masks. Its bound may then be any number at all.
const MAX_IDLE_ITERATIONS: i128 = 1 << 20;
/// A shallower nest uses its data too seldom to gain much.
const MIN_DEPTH: usize = 3;
/// Beside a shorter loop, the probe would take too much of the time.
const MIN_LENGTH: i128 = 16;

type Edge = (Block, Block);

fn refuse_skip<T>((from, _): Edge, obstacle: &str) -> Result<T> {
    let reason = format!(
        "a branch on data skips a whole loop, and {obstacle}; --force takes the nest all the same"
    );
    refuse(from.terminator(), reason)
}

/// The loops that data can skip, each with one of the last edges to it that data decides.
fn skipped_loops(chain: &Chain) -> Vec<(Loop, Edge)> {
    let mut evaluator = Evaluator::new(chain);
    let mut skipped = Vec::new();
    for inner in chain.blocks.iter().filter_map(|block| chain.loop_headed_by(*block)) {
        let entry = chain.entry_and_latch(inner).0;
        let (mut seen, mut edges) = (HashSet::new(), Vec::new());
        let mut pending = Vec::from_iter(chain.has(entry).then_some(entry));
        while let Some(block) = pending.pop().map(|block| chain.first_twin(block)) {
            let before =
                chain.predecessors(block).filter(|from| chain.loops(*from) == chain.loops(block));
            for from in before.filter(|_| chain.loop_headed_by(block).is_none()) {
                if chain.tested(from).is_some() && evaluator.goes(from, block).is_err() {
                    edges.push((from, block));
                } else if seen.insert(from) {
                    pending.push(from);
                }
            }
        }
        let first = edges.into_iter().min_by_key(|(from, _)| chain.graph.rank(*from));
        skipped.extend(first.map(|edge| (inner, edge)));
    }
    skipped
}

/// The chain in which data skips no loop, or `None` if that is `whole` itself. This needs no isl.
pub(crate) fn assume_none<'a>(whole: &Chain<'a>) -> Result<Option<Chain<'a>>> {
    let skipped = skipped_loops(whole);
    let Some(&(_, first)) = skipped.first() else { return Ok(None) };
    // Whenever the probe fails, a nest with no skip would lose what it gains on its own.
    let has_skip =
        |outer: Loop| skipped.iter().any(|(_, (from, _))| whole.graph.contains(outer, *from));
    if !whole.headed_loops().all(|inner| whole.graph.height(inner) == 1 || has_skip(inner)) {
        return refuse_skip(first, "the inner nests do better on their own");
    }
    if skipped.iter().all(|(inner, _)| whole.loops(inner.header()).len() < MIN_DEPTH) {
        return refuse_skip(first, "a nest of two loops would gain too little");
    }
    let (mut chain, mut edge) = (whole.taking(first)?, first);
    loop {
        let Some(slice) = takes(&mut Evaluator::new(&chain), edge) else {
            return refuse_skip(edge, NO_PROBE);
        };
        let array = |access: Value| access.operands().pop().map(base_of);
        let is_tested = |store| slice.loads().any(|load| array(load) == array(store));
        if chain.instructions().any(|step| step.opcode() == Some(Opcode::Store) && is_tested(step))
        {
            return refuse_skip(edge, IS_WRITTEN);
        } else if chain.headed_loops().count() < whole.headed_loops().count() {
            return refuse_skip(edge, "its other side has a loop too");
        }
        let Some(&(_, next)) = skipped_loops(&chain).first() else { return Ok(Some(chain)) };
        (chain, edge) = (chain.taking(next)?, next);
    }
}

const NO_PROBE: &str = "it cannot be tested before the nest";
const IS_WRITTEN: &str = "the nest writes the array that it tests";

/// Whether the edge is taken, if that can be tested ahead.
fn takes(evaluator: &mut Evaluator, (from, to): Edge) -> Option<Slice> {
    let (chain, condition, mut slice) = (evaluator.chain, from.condition()?, Slice::new(from));
    let stays =
        |next: &Block| chain.graph.function.loop_of(*next) == chain.graph.function.loop_of(from);
    let holds = slice.add(evaluator, condition).filter(|_| from.successors().iter().all(stays))?;
    let wanted = condition.ty().constant((from.successors()[0] == to).into());
    let wanted = slice.push(Term::Outside(wanted));
    slice.push(Term::Equal([holds, wanted]));
    Some(slice)
}

/// The probes for the edges that a chain is assumed to take.
#[derive(Default)]
pub(crate) struct Tests {
    pub probes: Vec<Probe>,
    /// What they read. The checks of overlap must cover this, so that it cannot change.
    pub reads: Vec<(Site, Reference, Value)>,
}

/// `cells` has the first cell of each touch.
pub(crate) fn test_ahead(
    modeller: &mut Modeller,
    sites: &Sites,
    (memory, cells): (&Memory, &[Reference]),
    drafts: &[Draft],
) -> Result<Tests> {
    let (chain, mut tests) = (modeller.chain, Tests::default());
    for &edge in chain.assumed_edges() {
        // Rows are only known to be apart after the probes, whose answer their check relies on.
        let has_rows = memory.touches.iter().any(|touch| !touch.place.root.tables.is_empty());
        let slice = takes(&mut modeller.evaluator, edge).filter(|_| !has_rows);
        let Some(slice) = slice else { return refuse_skip(edge, NO_PROBE) };
        for load in slice.loads() {
            let mut own = memory.touches.iter().zip(cells);
            let own = own.find(|(touch, _)| touch.instruction == load && touch.piece.is_none());
            let Some((_, cell)) = own.filter(|_| !memory.arms.contains_key(&load)) else {
                return refuse_skip(edge, NO_PROBE);
            };
            if drafts.iter().flat_map(Draft::writes).any(|written| written.array == cell.array) {
                return refuse_skip(edge, IS_WRITTEN);
            }
            tests.reads.push((sites.at(load), cell.clone(), load));
        }
        let at = edge.0.terminator();
        let test = at
            .location()
            .map_or("a test of data".into(), |place| format!("the test in line {}", place.line));
        let failure = &format!("{test} skips its loop");
        let cause = Cause { kind: AssumptionKind::LoopRuns, at, failure };
        let condition = format!("{test} never skips its loop");
        let Some(probe) = slice.finish(modeller, &condition, cause)? else {
            return refuse_skip(edge, NO_PROBE);
        };
        tests.probes.push(probe);
        assume_long(modeller, edge)?;
    }
    Ok(tests)
}

/// Sees that there is enough work for each time that the probe is made.
fn assume_long(modeller: &mut Modeller, edge: Edge) -> Result<()> {
    let (chain, depth) = (modeller.chain, modeller.chain.loops(edge.0).len());
    let mut longest = Expr::default();
    for inner in chain.blocks.iter().filter_map(|block| chain.loop_headed_by(*block)) {
        if chain.dominators.dominates(edge.0, inner.header())
            && chain.loops(inner.header()).split_last().map(|(_, outer)| outer)
                == Some(chain.loops(edge.0))
        {
            longest =
                longest.maximum(lengths_of(modeller.domain(inner.header()), depth)?.remove(0));
        }
    }
    let is_long = Cond::at_most(MIN_LENGTH, longest);
    if is_long.as_constant() == Some(false) {
        return refuse_skip(edge, "that loop is short");
    }
    let failure = "a loop that data may skip is short";
    let cause = Cause { kind: AssumptionKind::LoopRuns, at: edge.0.terminator(), failure };
    let condition = format!("a loop that data may skip has at least {MIN_LENGTH} iterations");
    modeller.assumptions.check_as(is_long, &condition, failure, cause);
    Ok(())
}

/// Assumes that each loop, fill or copy which is skipped under masks is not very long.
pub(crate) fn bound_idle_iterations(modeller: &mut Modeller, drafts: &[Draft]) -> Result<()> {
    let chain = modeller.chain;
    for Draft { site, body, .. } in drafts {
        if !chain.has(site.block) || modeller.is_exact(site.block) {
            continue;
        }
        let own = chain.loops(site.block).iter();
        let sure = own.take_while(|inner| modeller.is_exact(inner.header())).count();
        if sure >= site.loops.len() || site.domain.is_empty()? {
            continue;
        }
        let lengths = lengths_of(&site.domain, sure)?.into_iter();
        let is_short =
            Cond::at_most(lengths.fold(Expr::from(1), |a, b| a * b), MAX_IDLE_ITERATIONS);
        let [condition, failure] = ["at most", "over"].map(|relation| {
            format!("a loop that data may skip has {relation} {MAX_IDLE_ITERATIONS} iterations")
        });
        if is_short.as_constant() == Some(false) {
            return refuse(body.anchor, failure);
        }
        let cause = Cause { kind: AssumptionKind::Finite, at: body.anchor, failure: &failure };
        modeller.assumptions.check_as(is_short, &condition, &failure, cause);
    }
    Ok(())
}
