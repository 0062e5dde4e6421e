//! Tells LLVM's later passes what is known of a new loop, and what is left for them to do.

use std::collections::HashSet;

use jscop_detect::{Region, Term};
use jscop_llvm::{AccessGroup, Block, Function, LoopProperties, Opcode, Value};
use jscop_loops::{Instance, Loop, Place, Program};
use jscop_model::Mark;

/// A loop whose code is complete.
pub(crate) struct Emitted<'a> {
    pub node: &'a Loop,
    pub header: Block,
    pub latch: Block,
    /// Whether it or an enclosing loop has its lanes or copies in this code.
    pub is_in_tile: bool,
}

pub(crate) fn annotate(function: Function, region: &Region, program: &Program, new: &Emitted) {
    let mut statements =
        new.node.body.instances().into_iter().filter_map(|run| program.origins[run.statement]);
    let inherited = statements.find_map(|origin| region.pragmas.inherited(origin, new.node.depth));
    let mut properties = match (inherited, new.node.mark) {
        (Some(inherited), _) => inherited.clone(),
        (_, Some(Mark::Unroll(count))) => unrolled(function, Some(count)),
        _ if new.is_in_tile => finished(function),
        _ => LoopProperties::default(),
    };
    if is_independent(new.node, region, program) {
        let group = AccessGroup::new(function);
        let instructions = blocks(new).into_iter().flat_map(Block::instructions);
        instructions.filter(is_access).for_each(|access| group.add(access));
        properties = properties.and(group.parallel_loop());
    }
    new.latch.set_loop_properties(&properties);
}

/// For a loop that is in its final shape.
pub(crate) fn finished(function: Function) -> LoopProperties {
    unrolled(function, None)
}

fn unrolled(function: Function, count: Option<u32>) -> LoopProperties {
    let name = if count.is_some() { "llvm.loop.unroll.count" } else { "llvm.loop.unroll.disable" };
    function
        .loop_property(name, count)
        .and(function.loop_property("llvm.loop.isvectorized", Some(1)))
}

/// The iterations of a parallel loop may take turns at one copy of their private storage. Those of
/// a vector loop have none.
fn is_independent(node: &Loop, region: &Region, program: &Program) -> bool {
    let is_scratch = |place: &Place| match place {
        Place::Memory(cell) => !program.arrays[cell.array].live,
        _ => true,
    };
    // Only a statement with a loop in it has several writes.
    let written = |run: &Instance| {
        let body = program.origins[run.statement].map(|origin| &region.bodies[origin]);
        let has_loop = body
            .is_some_and(|body| body.terms.iter().any(|term| matches!(term, Term::Repeat { .. })));
        run.places[if has_loop { 0 } else { run.places.len() - 1 }..].to_vec()
    };
    match node.mark {
        Some(Mark::Vector(_)) => true,
        Some(Mark::Parallel) => {
            !node.body.instances().iter().any(|run| written(run).iter().any(is_scratch))
        }
        _ => false,
    }
}

fn blocks(new: &Emitted) -> HashSet<Block> {
    let (mut seen, mut pending) = (HashSet::from([new.latch]), vec![new.header]);
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            pending.extend(block.successors());
        }
    }
    seen
}

/// Calls of functions are not: all iterations may set `errno`.
fn is_access(instruction: &Value) -> bool {
    matches!(instruction.opcode(), Some(Opcode::Load | Opcode::Store))
        || instruction.callee().is_some_and(|name| name.starts_with("llvm.masked."))
}
