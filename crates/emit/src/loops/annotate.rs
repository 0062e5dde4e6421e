//! Tells LLVM's later passes what is known of a new loop, and what is left for them to do.

use std::collections::HashSet;

use jscop_detect::{Body, Region, Term};
use jscop_expr::Var;
use jscop_llvm::{AccessGroup, Block, Function, LoopProperties, Opcode, Value};
use jscop_loops::{Cell, Loop, Node, Place, Program};
use jscop_model::Mark;

use crate::ir::flow::{finished, unrolled};
use crate::loops::anchor::divides;
use crate::loops::independence::is_independent;
use crate::threads::workload::trips;

/// Up to this, LLVM loads whole vectors and shuffles them.
const MAX_INTERLEAVED_STRIDE: i128 = 8;

const MAX_WINDOW: i128 = 8;
const MAX_UNROLLED_INSTANCES: i128 = 300;

/// A loop whose code is complete.
pub(crate) struct Emitted<'a> {
    pub node: &'a Loop,
    pub header: Block,
    pub latch: Block,
    /// Whether it or an enclosing loop has its lanes or copies in this code.
    pub is_in_tile: bool,
}

pub(crate) fn annotate(function: Function, region: &Region, program: &Program, new: &Emitted) {
    let origins = || program.origins_in(&new.node.body);
    let inherited = origins().find_map(|origin| region.pragmas.inherited(origin, new.node.depth));
    let mut properties = match (inherited, new.node.mark) {
        (Some(inherited), _) => inherited.clone(),
        (_, Some(Mark::Unroll(count))) => unrolled(function, Some(count)),
        (_, Some(Mark::Reduce)) if reads_whole_rows(new.node, program) => finished(function),
        _ if new.is_in_tile && is_window(new.node, program) => {
            function.loop_property("llvm.loop.unroll.full", None)
        }
        _ if new.is_in_tile => finished(function),
        _ => LoopProperties::default(),
    };
    let has_branch = |body: &&Body| body.terms.iter().any(|term| matches!(term, Term::If { .. }));
    if !new.is_in_tile
        && origins().map(|origin| &region.bodies[origin]).filter(has_branch).any(divides)
    {
        properties = finished(function);
    }
    if is_independent(new.node, program) {
        let group = AccessGroup::new(function);
        let instructions = blocks(new).into_iter().flat_map(Block::instructions);
        instructions.filter(is_access).for_each(|access| group.add(access));
        properties = properties.and(group.parallel_loop());
    }
    new.latch.set_loop_properties(&properties);
}

/// Whether fixed sizes have made the loop so short that LLVM would have unrolled it in the source.
fn is_window(node: &Loop, program: &Program) -> bool {
    fn instances(node: &Node) -> Option<i128> {
        let inside = node.children().into_iter().map(instances).sum::<Option<i128>>()?;
        match node {
            Node::For(inner) => trips(inner).as_constant()?.checked_mul(inside),
            Node::Run(_) => Some(1),
            _ => Some(inside),
        }
    }
    let whole = trips(node).as_constant().zip(instances(&node.body));
    program.fixed_sizes().next().is_some()
        && node.mark.is_none()
        && whole.is_some_and(|(trips, inside)| {
            trips <= MAX_WINDOW && trips * inside <= MAX_UNROLLED_INSTANCES
        })
}

/// Whether the iterations read rows that LLVM's loop vectorizer would gather, cell by cell.
fn reads_whole_rows(node: &Loop, program: &Program) -> bool {
    let stride = |place: &Place| {
        let Place::Memory(Cell { array, subscripts, .. }) = place else { return None };
        let mut dimensions = subscripts.iter().zip(&program.arrays[*array].sizes);
        let first = dimensions.next()?.0.clone();
        let index =
            dimensions.try_fold(first, |row, (own, size)| Some(row * size.clone()? + own))?;
        index.constant_stride(&Var::Dim(node.depth))
    };
    let runs = node.body.instances();
    let mut strides = runs.iter().flat_map(|run| &run.places).filter_map(stride);
    strides.any(|stride| stride.abs() > MAX_INTERLEAVED_STRIDE)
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

/// Not calls of functions, since all iterations may set `errno`; nor the stack slots that they share.
fn is_access(instruction: &Value) -> bool {
    let is_on_stack = |operand: Value| {
        let base = |address: &Value| address.indexed_type().map(|_| address.operands()[0]);
        std::iter::successors(Some(operand), base).any(|at| at.opcode() == Some(Opcode::Alloca))
    };
    (matches!(instruction.opcode(), Some(Opcode::Load | Opcode::Store))
        || instruction.callee().is_some_and(|name| name.starts_with("llvm.masked.")))
        && !instruction.operands().into_iter().any(is_on_stack)
}
