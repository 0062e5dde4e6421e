//! Inlines the small functions that keep a nest from being a SCoP.
//!
//! It is tried on a copy of the caller, which is only changed where the copy turns out well.

use jscop_detect::{Selection, Settings};
use jscop_llvm::{Block, Effects, Function, Loop, Opcode, Simplifier, Trial, Value};
use jscop_ops::PluginOptions;

/// In instructions, with those of its own callees.
const MAX_CALLEE: usize = 500;
/// All that is inlined into one loop.
const MAX_GROWTH: usize = 2000;
const MAX_CALL_DEPTH: usize = 3;
/// Loop metadata that names a loop of the original by the position of its header.
const ORIGIN: &str = "polly-jscop.origin";

/// What inlining would add.
#[derive(Clone, Copy, Default)]
struct Growth {
    instructions: usize,
    has_loop: bool,
}

pub(crate) fn inline(function: Function, simplifier: &Simplifier, options: &PluginOptions) -> bool {
    if function
        .blocks()
        .all(|block| obstacles(block).all(|call| function.inlinable_callee(call).is_none()))
    {
        return false;
    }
    let is_candidate = |block: Block| {
        function.loop_headed_by(block).is_some_and(|inner| is_promising(function, inner))
    };
    let candidates: Vec<_> = (0..)
        .zip(function.blocks())
        .filter(|(_, block)| is_candidate(*block))
        .map(|(at, _)| at)
        .collect();
    if candidates.is_empty() {
        return false;
    }
    let accepted = modelled_after_inlining(&Trial::of(function), &candidates, simplifier, options);
    if !accepted.is_empty() {
        inline_within(function, &headers(function, &accepted));
        simplifier.run(function);
    }
    !accepted.is_empty()
}

fn modelled_after_inlining(
    trial: &Trial,
    candidates: &[u32],
    simplifier: &Simplifier,
    options: &PluginOptions,
) -> Vec<u32> {
    let copy = trial.function();
    let headers = headers(copy, candidates);
    for (header, position) in headers.iter().zip(candidates) {
        if let Some(latch) = copy.loop_of(*header).and_then(Loop::latch) {
            let origin = copy.loop_property(ORIGIN, Some(*position));
            latch.set_loop_properties(&latch.loop_properties().and(origin));
        }
    }
    inline_within(copy, &headers);
    simplifier.run(copy);
    let settings = Settings { selection: Selection::Nests, ..crate::settings(options) };
    let detection = jscop_detect::detect(copy, settings);
    let modelled = detection.regions.iter().flat_map(|region| &region.loops);
    modelled.filter_map(|inner| inner.properties().number(ORIGIN)?.try_into().ok()).collect()
}

fn headers(function: Function, positions: &[u32]) -> Vec<Block> {
    let numbered = (0..).zip(function.blocks());
    numbered.filter(|(at, _)| positions.contains(at)).map(|(_, block)| block).collect()
}

fn blocks_within(function: Function, headers: &[Block]) -> Vec<Block> {
    let is_within = |block: &Block| {
        std::iter::successors(function.loop_of(*block), |inner| inner.parent())
            .any(|inner| headers.contains(&inner.header()))
    };
    function.blocks().filter(is_within).collect()
}

fn inline_within(function: Function, headers: &[Block]) {
    for _ in 0..MAX_CALL_DEPTH {
        let calls = blocks_within(function, headers).into_iter().flat_map(obstacles);
        let calls: Vec<_> =
            calls.filter(|call| function.inlinable_callee(*call).is_some()).collect();
        calls.into_iter().for_each(|call| function.inline(call));
    }
}

/// The calls that no SCoP can hold. Those on a path that never returns do not count.
fn obstacles(block: Block) -> impl Iterator<Item = Value> {
    let returns = block.terminator().opcode() != Some(Opcode::Unreachable);
    block.instructions().filter(move |call| {
        returns
            && call.opcode() == Some(Opcode::Call)
            && jscop_detect::effects(*call) == Effects::Other
            && !call.callee().is_some_and(|name| name.starts_with("llvm."))
    })
}

/// Whether inlining would make it a nest with no obstacle. That does not depend on the options, so
/// that `export` and `import` see the same code.
fn is_promising(function: Function, inner: Loop) -> bool {
    let blocks = blocks_within(function, &[inner.header()]);
    let is_nest = blocks.iter().any(|block| function.loop_of(*block) != Some(inner));
    growth(function, blocks.into_iter(), MAX_CALL_DEPTH).is_some_and(|growth| {
        (1..=MAX_GROWTH).contains(&growth.instructions) && (is_nest || growth.has_loop)
    })
}

/// `None` if some obstacle would stay.
fn growth(function: Function, blocks: impl Iterator<Item = Block>, depth: usize) -> Option<Growth> {
    blocks.flat_map(obstacles).try_fold(Growth::default(), |sum, call| {
        let callee = function.inlinable_callee(call)?;
        let own = callee.blocks().flat_map(Block::instructions).take(MAX_CALLEE + 1).count();
        let deeper =
            growth(callee, callee.blocks(), depth.checked_sub(1).filter(|_| own <= MAX_CALLEE)?)?;
        let added = own + deeper.instructions;
        (added <= MAX_CALLEE && sum.instructions <= MAX_GROWTH).then(|| Growth {
            instructions: sum.instructions + added,
            has_loop: sum.has_loop || deeper.has_loop || callee.loops().next().is_some(),
        })
    })
}
