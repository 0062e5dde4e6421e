//! Finds the tests that skip a loop when its size is zero or tiny.
//!
//! LLVM puts one before each rotated loop, and clones whole nests on their outcomes. Assuming that
//! they pass leaves one clean copy of each nest; the other sizes take the original code.

use std::collections::{HashMap, HashSet};

use jscop_llvm::{Block, Loop, Opcode, Predicate, Value};

use crate::control::graph::Graph;
use crate::ir::instructions::ends_of;
use crate::ir::logic::{Logic, logic};

/// Comparisons with larger constants are the program's own decisions.
const TINY: i128 = 8;
/// A mask without this bit takes a remainder.
const LARGE: i128 = 1 << 20;
const MAX_DEPTH: usize = 12;

/// What some loops' bounds are computed from.
#[derive(Default)]
struct Sizes {
    all: HashSet<Value>,
    /// Those that the bounds grow with. A flag that chooses between two bounds is not one.
    large: HashSet<Value>,
}

/// For each such test, the successor that it takes for large sizes.
pub(crate) fn find(graph: &Graph) -> HashMap<Block, Block> {
    // For each block, the values that bound the loops which can only be reached through it.
    let mut sizes_below = HashMap::<Block, Sizes>::new();
    for inner in graph.loops() {
        let Some(test) = regular_test(graph, *inner) else { continue };
        let (all, large) = (inputs_of(graph, test), magnitudes(graph, test));
        for block in graph.dominators.above(inner.header()) {
            let sizes = sizes_below.entry(block).or_default();
            sizes.all.extend(&all);
            sizes.large.extend(&large);
        }
    }
    // A loop that counts down may run when a difference is below zero, however large the sizes are.
    let goes_around_loop = |test: Block, join: Block| {
        let leads_to_loop =
            |other: &Block| graph.predecessors(*other) == [test] && sizes_below.contains_key(other);
        graph.predecessors(join).len() > 1 && test.successors().iter().any(leads_to_loop)
    };
    let mut usual = HashMap::new();
    for (&block, sizes) in &sizes_below {
        for &test in graph.predecessors(block) {
            if let Some(condition) = test.condition().filter(|condition| !condition.is_constant())
                && graph.rank(test) < graph.rank(block)
                && graph.function.loop_of(test) == graph.function.loop_of(block)
                && test.successors()[0] != test.successors()[1]
                && outcome(graph, condition, sizes, 0) == Some(test.successors()[0] == block)
                && !(goes_around_loop(test, block) && has_difference(graph, condition))
            {
                usual.insert(test, block);
            }
        }
    }
    usual
}

/// What the loop's regular test is computed from.
pub(crate) fn sizes_of(graph: &Graph, inner: Loop) -> HashSet<Value> {
    regular_test(graph, inner).map(|condition| inputs_of(graph, condition)).unwrap_or_default()
}

fn regular_test(graph: &Graph, inner: Loop) -> Option<Value> {
    graph.entry_and_latch(inner)?.1.condition()
}

pub(crate) fn depends_on_counter(graph: &Graph, value: Value) -> bool {
    ingredients(graph, value, |_, _| true).into_iter().any(|part| is_counter(graph, part))
}

/// The values that `value` is computed from by integer arithmetic and loop counters.
pub(crate) fn inputs_of(graph: &Graph, value: Value) -> HashSet<Value> {
    let parts = ingredients(graph, value, |_, _| true);
    parts.into_iter().filter(|part| is_root(graph, *part)).collect()
}

fn has_difference(graph: &Graph, value: Value) -> bool {
    let parts = ingredients(graph, value, |_, _| true);
    parts.iter().any(|part| matches!(part.opcode(), Some(Opcode::Sub | Opcode::Xor)))
}

fn is_root(graph: &Graph, value: Value) -> bool {
    !(is_arithmetic(value) || is_counter(graph, value) || value.is_constant())
}

/// `counts` says whether to follow an instruction to one of its operands.
fn ingredients(
    graph: &Graph,
    value: Value,
    counts: impl Fn(Value, Value) -> bool,
) -> HashSet<Value> {
    let (mut seen, mut worklist) = (HashSet::from([value]), vec![value]);
    while let Some(value) = worklist.pop() {
        if is_arithmetic(value) || is_counter(graph, value) {
            let operands = value.operands().into_iter();
            worklist.extend(operands.filter(|part| counts(value, *part) && seen.insert(*part)));
        }
    }
    seen
}

fn is_arithmetic(value: Value) -> bool {
    use Opcode::*;
    let is_extreme = || {
        value.callee().is_some_and(|name| {
            ["llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax"].contains(&name.as_str())
        })
    };
    matches!(
        value.opcode(),
        Some(
            Add | Sub
                | Mul
                | Shl
                | AShr
                | LShr
                | And
                | Or
                | Xor
                | SExt
                | ZExt
                | Trunc
                | ICmp
                | Select
                | Freeze
                | GetElementPtr
        )
    ) || is_extreme()
}

fn is_counter(graph: &Graph, value: Value) -> bool {
    let is_header = |block| graph.function.loop_headed_by(block).is_some();
    value.opcode() == Some(Opcode::Phi) && value.block().is_some_and(is_header)
}

fn is_made_of(graph: &Graph, value: Value, sizes: &HashSet<Value>, depth: usize) -> bool {
    if is_arithmetic(value) {
        depth < MAX_DEPTH
            && value
                .operands()
                .into_iter()
                .all(|operand| is_made_of(graph, operand, sizes, depth + 1))
    } else {
        value.is_constant() || (sizes.contains(&value) && !is_counter(graph, value))
    }
}

/// The roots that make the value large when they are. For a condition, those of what it compares.
fn magnitudes(graph: &Graph, value: Value) -> HashSet<Value> {
    let is_bit = |part: Value| part.ty().integer_bits() == Some(1);
    let counts = |user, part| !is_small(part) && (is_bit(user) || !is_bit(part));
    let parts = (!is_small(value)).then(|| ingredients(graph, value, counts));
    parts.into_iter().flatten().filter(|part| is_root(graph, *part)).collect()
}

/// Whether it is a parity, a remainder or one of a few constants.
fn is_small(value: Value) -> bool {
    let constant = || value.operands()[1].as_integer();
    match value.opcode() {
        Some(Opcode::And) => constant().is_some_and(|mask| mask & LARGE == 0),
        Some(Opcode::SRem | Opcode::URem) => constant().is_some(),
        Some(Opcode::Phi) => value.operands().into_iter().all(Value::is_constant),
        _ => false,
    }
}

/// What the condition comes to when whatever it compares with a tiny constant is large.
fn outcome(graph: &Graph, condition: Value, sizes: &Sizes, depth: usize) -> Option<bool> {
    let of = |part| outcome(graph, part, sizes, depth + 1);
    let condition = graph.usual_value(condition);
    if let Some(constant) = condition.as_integer() {
        return Some(constant != 0);
    }
    match logic(condition).filter(|_| depth < MAX_DEPTH)? {
        Logic::Same(part) => of(part),
        Logic::Not(part) => of(part).map(|outcome| !outcome),
        Logic::And(a, b) => Some(of(a)? && of(b)?),
        Logic::Or(a, b) => Some(of(a)? || of(b)?),
        Logic::Compare(predicate, ..) if let Some(ends) = ends_of(condition) => {
            let is_size =
                |end: &Value| end.users().iter().any(|number| sizes.large.contains(number));
            ends.iter().all(is_size).then_some(predicate == Predicate::NE)
        }
        Logic::Compare(predicate, size, limit) => {
            use Predicate::*;
            let is_size_test = limit.as_integer().is_some_and(|limit| limit.abs() <= TINY)
                && is_made_of(graph, size, &sizes.all, 0)
                && !magnitudes(graph, size).is_disjoint(&sizes.large);
            is_size_test.then_some(matches!(predicate, NE | SGT | SGE | UGT | UGE))
        }
    }
}
