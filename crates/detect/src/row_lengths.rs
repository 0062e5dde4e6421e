//! The length of a row that has its own begin and end, as `a[i].size()` over nested vectors.
//!
//! Where one bounds a loop, it is assumed to be the same in every iteration. The new code takes the
//! first, and a probe compares all the others with it.

use std::collections::HashSet;

use itertools::Itertools;
use jscop_llvm::{Block, Opcode, Predicate, Value};
use jscop_schema::AssumptionKind;

use crate::assumptions::Cause;
use crate::chains::Chain;
use crate::domains::Modeller;
use crate::invariants::is_plain_write;
use crate::probes::{Probe, Slice};
use crate::{Result, Term, refuse};

/// The loads of two neighbouring pointers, if the instruction subtracts them or tests their equality.
pub(crate) fn ends_of(instruction: Value) -> Option<[Value; 2]> {
    let pointer = |operand: Value| match instruction.opcode()? {
        Opcode::Sub => (operand.opcode() == Some(Opcode::PtrToInt)).then(|| operand.operands()[0]),
        Opcode::ICmp => {
            matches!(instruction.predicate(), Predicate::EQ | Predicate::NE).then_some(operand)
        }
        _ => None,
    };
    let is_loaded = |end: &Value| {
        end.opcode() == Some(Opcode::Load) && end.ty().is_pointer() && end.is_plain_access()
    };
    let [a, b] = instruction.operands()[..] else { return None };
    let [a, b] = [pointer(a).filter(is_loaded)?, pointer(b).filter(is_loaded)?];
    (holder_of(a) == holder_of(b)).then_some([a, b])
}

/// The address of a load without the offset of a field.
fn holder_of(load: Value) -> Value {
    let address = load.operands()[0];
    match address.operands()[..] {
        [holder, offset] if address.indexed_type().is_some() && offset.is_constant() => holder,
        _ => address,
    }
}

pub(crate) fn probes(modeller: &mut Modeller) -> Result<Vec<Probe>> {
    let (chain, mut probes) = (modeller.chain, Vec::new());
    if let Some(load) = fragile_input(chain) {
        let reason = "a store may change a size or pointer that decides which rows' lengths are \
                      read; a local copy of it would help";
        return refuse(load, reason);
    }
    for &length in &chain.invariants.row_lengths {
        let failure = "the rows of a nested vector differ in length";
        let cause = Cause { kind: AssumptionKind::InBounds, at: length, failure };
        let probe = equals_first(modeller, length).map(|slice| {
            slice.finish(modeller, "the rows of a nested vector have the same length", cause)
        });
        let Some(probe) = probe.transpose()?.flatten() else {
            return refuse(length, "a row's length cannot be read ahead; a local copy would help");
        };
        probes.push(probe);
    }
    Ok(probes)
}

fn equals_first(modeller: &mut Modeller, length: Value) -> Option<Slice> {
    let mut slice = Slice::new(length.block()?);
    let operands = length.operands().into_iter();
    let operands = operands.map(|operand| slice.add(&mut modeller.evaluator, operand));
    let operands = operands.collect::<Option<_>>()?;
    let own = slice.push(Term::Operation { instruction: length, operands });
    let first = slice.push(Term::Outside(length));
    slice.push(Term::Equal([own, first]));
    Some(slice)
}

/// An invariant load that the probes rest on, and that only the later check of the rows would show
/// not to be overwritten.
fn fragile_input(chain: &Chain) -> Option<Value> {
    let mut pending = chain.invariants.row_lengths.clone();
    if pending.is_empty() || chain.invariants.watched.is_empty() {
        return None;
    }
    let tested = |block: &Block| block.condition().or_else(|| Some(block.cases()?.0));
    pending.extend(chain.blocks.iter().filter_map(tested));
    let instructions = chain.instructions();
    let (writes, mut seen) =
        (instructions.filter(|step| is_plain_write(*step)).collect_vec(), HashSet::new());
    while let Some(value) = pending.pop() {
        if !value.block().is_some_and(|block| chain.has(block)) || !seen.insert(value) {
            continue;
        }
        if value.opcode() == Some(Opcode::Load)
            && chain.home(value).is_none()
            && writes.iter().any(|write| chain.graph.function.may_overwrite(*write, value))
        {
            return Some(value);
        }
        pending.extend(value.operands());
    }
    None
}
