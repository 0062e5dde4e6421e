//! Loops that a branch on data can skip, as in `if (a[i][k] != 0) for (j ...)`.
//!
//! Under masks, the new code would go through their iterations even when they are skipped, and could
//! hold no cell in a register. So, unless the user asks for that, the branch is assumed never to skip
//! them, and a probe sees whether the data is so.

use std::collections::HashSet;

use jscop_llvm::{Block, Loop, Opcode, Value};

use crate::branches::settled::SettledRegion;
use crate::early::HoistedRegion;
use crate::ir::instructions::base_of;
use crate::types::body::Term;
use crate::types::refusal::{Result, refuse};
use crate::values::evaluator::Evaluator;
use crate::values::slice::Slice;

/// A shallower nest uses its data too seldom to gain much.
const MIN_DEPTH: usize = 3;

pub(crate) type Edge = (Block, Block);

pub(crate) fn refuse_skip<T>((from, _): Edge, obstacle: &str) -> Result<T> {
    let reason = format!(
        "a branch on data skips a whole loop, and {obstacle}; --force takes the nest all the same"
    );
    refuse(from.terminator(), reason)
}

/// The loops that data can skip, each with one of the last edges to it that data decides.
fn skipped_loops(region: &HoistedRegion) -> Vec<(Loop, Edge)> {
    let mut evaluator = Evaluator::new(region);
    let mut skipped = Vec::new();
    for inner in region.blocks.iter().filter_map(|block| region.loop_headed_by(*block)) {
        let entry = region.entry_and_latch(inner).0;
        let (mut seen, mut edges) = (HashSet::new(), Vec::new());
        let mut worklist = Vec::from_iter(region.has(entry).then_some(entry));
        while let Some(block) = worklist.pop().map(|block| region.first_control_equivalent(block)) {
            let before = region
                .predecessors(block)
                .filter(|from| region.loops(*from) == region.loops(block));
            for from in before.filter(|_| region.loop_headed_by(block).is_none()) {
                if region.tested(from).is_some() && evaluator.goes(from, block).is_err() {
                    edges.push((from, block));
                } else if seen.insert(from) {
                    worklist.push(from);
                }
            }
        }
        let first = edges.into_iter().min_by_key(|(from, _)| region.graph.rank(*from));
        skipped.extend(first.map(|edge| (inner, edge)));
    }
    skipped
}

/// The same nests, given that data skips no loop. This needs no isl.
pub(crate) fn assume_none<'a>(whole: SettledRegion<'a>) -> Result<SettledRegion<'a>> {
    let skipped = skipped_loops(&whole);
    let Some(&(_, first)) = skipped.first() else { return Ok(whole) };
    // Whenever the probe fails, a nest with no skip would lose what it gains on its own.
    let has_skip =
        |outer: Loop| skipped.iter().any(|(_, (from, _))| whole.graph.contains(outer, *from));
    if !whole.headed_loops().all(|inner| whole.graph.height(inner) == 1 || has_skip(inner)) {
        return refuse_skip(first, "the inner nests do better on their own");
    }
    if skipped.iter().all(|(inner, _)| whole.loops(inner.header()).len() < MIN_DEPTH) {
        return refuse_skip(first, "a nest of two loops would gain too little");
    }
    let (mut region, mut edge) = (whole.taking(first)?, first);
    loop {
        let Some(slice) = slice_of_edge(&mut Evaluator::new(&region), edge) else {
            return refuse_skip(edge, NO_PROBE);
        };
        let array = |access: Value| access.operands().pop().map(base_of);
        let is_tested = |store| slice.loads().any(|load| array(load) == array(store));
        if region.instructions().any(|step| step.opcode() == Some(Opcode::Store) && is_tested(step))
        {
            return refuse_skip(edge, IS_WRITTEN);
        } else if region.headed_loops().count() < whole.headed_loops().count() {
            return refuse_skip(edge, "its other side has a loop too");
        }
        let Some(&(_, next)) = skipped_loops(&region).first() else { return Ok(region) };
        (region, edge) = (region.taking(next)?, next);
    }
}

pub(crate) const NO_PROBE: &str = "it cannot be tested before the nest";
pub(crate) const IS_WRITTEN: &str = "the nest writes the array that it tests";

/// Whether the edge is taken, if that can be tested ahead.
pub(crate) fn slice_of_edge(evaluator: &mut Evaluator, (from, to): Edge) -> Option<Slice> {
    let (region, condition, mut slice) = (evaluator.region, from.condition()?, Slice::new(from));
    let stays =
        |next: &Block| region.graph.function.loop_of(*next) == region.graph.function.loop_of(from);
    let holds = slice.add(evaluator, condition).filter(|_| from.successors().iter().all(stays))?;
    let wanted = condition.ty().constant((from.successors()[0] == to).into());
    let wanted = slice.push(Term::Outside(wanted));
    slice.push(Term::Equal([holds, wanted]));
    Some(slice)
}
