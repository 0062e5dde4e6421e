//! Keeps floating-point operations behind the tests of counters that we put in front of them.
//!
//! LLVM takes such operations to have no effects, so it would run them for instances that the original
//! does not have, and raise flags: it hoists what is computed from counters alone, and its loop
//! vectorizer computes with the zeros of masked loads. An *anchor* is a volatile load of zero, at the
//! start of the branch. Nothing that uses it can leave the branch, and no loop around it is vectorized.

use jscop_detect::{Body, Harmless, Region, Term, harmless};
use jscop_llvm::{Flag, Opcode, Value};
use jscop_loops::{Node, Program};

use crate::ir::arithmetic::Arithmetic;

const ALIGNMENT: u32 = 8;

/// Whether `branch`, one side of a test within a loop, needs one.
pub(super) fn is_needed(
    branch: &Node,
    region: &Region,
    program: &Program,
    is_in_tile: bool,
) -> bool {
    // What a pragma asks of the vectorizer goes first.
    let is_finished = is_in_tile && region.pragmas.requests.is_empty();
    let may_be_vectorized = !is_finished && !has_loop(branch) && !region.pragmas.force_vectorizer();
    program.origins_in(branch).map(|origin| &region.bodies[origin]).any(|body| {
        may_be_vectorized && (may_raise(body) || divides(body))
            || may_raise(body) && converts_counter(body)
    })
}

pub(super) fn anchor(arithmetic: &Arithmetic) -> Value {
    let Arithmetic { builder, integer, .. } = *arithmetic;
    let slot = builder.stack_slot(integer, ALIGNMENT);
    builder.store(integer.zero(), slot, ALIGNMENT, None);
    builder.load(integer, slot, ALIGNMENT, None).volatile()
}

fn has_loop(node: &Node) -> bool {
    matches!(node, Node::For(_)) || node.children().into_iter().any(has_loop)
}

fn may_raise(body: &Body) -> bool {
    let mut operations = body.terms.iter().filter_map(Term::operation);
    operations.any(|own| harmless(own) != Harmless::Always && !own.has(Flag::Reassociable))
}

pub(super) fn converts_counter(body: &Body) -> bool {
    let converts = |own: Value| matches!(own.opcode(), Some(Opcode::SIToFP | Opcode::UIToFP));
    body.terms.iter().any(|term| matches!(term.bare(), Term::Counter { base: None, .. }))
        && body.terms.iter().filter_map(Term::operation).any(converts)
}

/// Whether it has an integer division that may trap. Under a branch, LLVM 22's loop vectorizer makes one
/// with the same operands in all lanes only if the first lane takes that, and so gets wrong addresses.
pub(super) fn divides(body: &Body) -> bool {
    use Opcode::*;
    let is_division = |own: &Value| matches!(own.opcode(), Some(SDiv | UDiv | SRem | URem));
    body.terms
        .iter()
        .filter_map(Term::operation)
        .filter(is_division)
        .any(|own| !own.is_speculatable())
}
