//! Buffers that take turns: pointers that are exchanged in each iteration, in registers or in
//! memory, or that are picked by the iteration's parity.

use itertools::Itertools;
use jscop_expr::{Atom, Cond, Expr, Var};
use jscop_llvm::{Block, Loop, Opcode, Value};

use crate::ir::instructions::is_plain_write;
use crate::types::accesses::Address;
use crate::values::evaluator::Evaluator;

const MAX_BUFFERS: usize = 4;

/// The address that `pointer` has in `block`, where it is computed, if it takes turns.
pub(crate) fn find(evaluator: &mut Evaluator, pointer: Value, block: Block) -> Option<Address> {
    let (starts, depth) = match pointer.opcode()? {
        Opcode::Select => by_parity(evaluator, pointer, block)?,
        _ => by_exchange(evaluator, pointer)?,
    };
    let mut address = Address::among(starts, Expr::dim(depth));
    // Pointers past a halo are offsets from the arrays that other loops use.
    let entry = evaluator.region.entry.0;
    let parts = address.buffers.iter().map(|start| {
        let part = evaluator.operand(*start, entry).ok()?;
        part.needs.is_empty().then_some((part.base?, part.value))
    });
    if let Some((bases, offsets)) = parts.collect::<Option<(Vec<_>, Vec<_>)>>()
        && offsets.iter().all_equal()
    {
        (address.buffers, address.offset) = (bases, offsets[0].clone());
    }
    address.buffers.iter().all_unique().then_some(address)
}

/// The pointer in the first two iterations, and the depth of their loop.
fn by_parity(
    evaluator: &mut Evaluator,
    select: Value,
    block: Block,
) -> Option<(Vec<Value>, usize)> {
    let (region, operands) = (evaluator.region, select.operands());
    let (condition, needs) = evaluator.condition(operands[0], block).ok()?;
    let (depth, outcomes) = alternation(&condition).filter(|_| needs.is_empty())?;
    let chosen = |holds: bool| {
        let side = region.underlying(operands[if holds { 1 } else { 2 }]);
        region.home(side).is_none().then_some(side)
    };
    Some((outcomes.into_iter().map(chosen).collect::<Option<_>>()?, depth))
}

/// The depth of the counter whose parity alone decides the condition, and its first two outcomes.
fn alternation(condition: &Cond) -> Option<(usize, [bool; 2])> {
    let mut counter = None;
    condition.mentions(&mut |variable| counter.replace(variable.clone()).is_none());
    let Var::Dim(depth) = counter? else { return None };
    let outcome = |parity: i128| {
        let iteration = Expr::dim(depth) * 2 + parity;
        condition.map(&mut |side| side.with(&Var::Dim(depth), &iteration)).as_constant()
    };
    Some((depth, [outcome(0)?, outcome(1)?]))
}

/// Undoes LLVM's `t % 2 ? n : 0` for `t % 2 * n`, which hides the row of `u[t % 2][i]`.
pub(crate) fn without_choices(offset: &Expr) -> Expr {
    let factor = |atom: &Atom| {
        if let Atom::Select(condition, then, otherwise) = atom
            && (then - otherwise).is_parametric()
            && let Some((depth, outcomes)) = alternation(condition)
        {
            let [even, odd] = outcomes.map(|holds| if holds { then } else { otherwise });
            return even + (odd - even) * Expr::dim(depth).modulo(2);
        }
        atom.clone().into()
    };
    let term = |(atoms, scale): (&Vec<Atom>, i128)| {
        atoms.iter().fold(Expr::from(scale), |product, atom| product * factor(atom))
    };
    offset.terms().map(term).sum()
}

/// A variable that a loop gives a new value at the end of each iteration.
struct Carried {
    around: Loop,
    start: Value,
    /// What `next` is in one iteration, the variable is in the following one.
    next: Value,
}

/// The pointer in each iteration until it repeats, and the depth of their loop.
fn by_exchange(evaluator: &mut Evaluator, pointer: Value) -> Option<(Vec<Value>, usize)> {
    let first = carried(evaluator, pointer)?;
    let (mut starts, mut next) = (vec![first.start], first.next);
    while starts.len() <= MAX_BUFFERS {
        let variable = carried(evaluator, next).filter(|other| other.around == first.around)?;
        if (variable.start, variable.next) == (first.start, first.next) {
            let depth = evaluator.region.loops(first.around.header()).len() - 1;
            return Some((starts, depth));
        }
        starts.push(variable.start);
        next = variable.next;
    }
    None
}

fn carried(evaluator: &mut Evaluator, pointer: Value) -> Option<Carried> {
    let region = evaluator.region;
    let Some((around, start, next)) = region.recurrence(pointer) else {
        return in_memory(evaluator, pointer);
    };
    let (start, next) = (region.underlying(start), region.underlying(next));
    region.home(start).is_none().then_some(Carried { around, start, next })
}

/// A load from a cell that just one store writes, later in each iteration of an outermost loop.
/// Writes through other pointers are kept from the cell by the overlap checks.
fn in_memory(evaluator: &mut Evaluator, load: Value) -> Option<Carried> {
    let region = evaluator.region;
    let (start, block) = (*region.invariants.first_values.get(&load)?, load.block()?);
    let around = *region.loops(block).first()?;
    let cell = evaluator.operand(load.operands()[0], block).ok()?;
    let (mut own, mut is_after_load) = (Vec::new(), false);
    for instruction in region.instructions() {
        is_after_load |= instruction == load;
        if !is_plain_write(instruction) {
            continue;
        }
        let (operands, block) = (instruction.operands(), instruction.block()?);
        let is_store = instruction.opcode() == Some(Opcode::Store);
        let target = evaluator.pointer(operands[usize::from(is_store)], block).ok()?;
        if target.base == cell.base {
            let bytes = region.graph.function.size_of(operands[0].ty()).filter(|_| is_store)?;
            let distance = (target.value - &cell.value).as_constant()?;
            if (1 - i128::from(bytes)..8).contains(&distance) {
                own.push((is_after_load && distance == 0).then_some((operands[0], block))?);
            }
        }
    }
    let [(next, block)] = own[..] else { return None };
    let is_each_time = region.loops(block) == [around]
        && region.dominators.dominates(block, region.entry_and_latch(around).1);
    (is_each_time && next.ty().is_pointer()).then(|| Carried {
        around,
        start,
        next: region.underlying(next),
    })
}
