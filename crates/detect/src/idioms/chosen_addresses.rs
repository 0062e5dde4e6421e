//! Loads and stores whose address is a choice between affine ones.
//!
//! LLVM turns `c ? a[i] : b[j]` into one load from a chosen address. Here it is again an access for
//! each arm, under that arm's condition.

use std::collections::HashSet;

use itertools::Itertools;
use jscop_llvm::{Block, Opcode, Value};

use crate::early::HoistedRegion;
use crate::types::accesses::Address;
use crate::types::bounds::by_factor;
use crate::values::evaluator::Evaluator;

const MAX_ARMS: usize = 4;
/// Instructions that one address is computed by.
const MAX_STEPS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Arm {
    /// A condition that selects or is extended, and its outcome.
    Outcome(Value, bool),
    /// An edge into a block with phis.
    Edge(Block, Block),
}

impl Arm {
    /// What the instruction comes to on this arm, if that decides it.
    fn pick(self, region: &HoistedRegion, step: Value) -> Option<Value> {
        match (self, step.opcode()?) {
            (Self::Outcome(condition, holds), Opcode::Select) => {
                let operands = step.operands();
                (operands[0] == condition).then(|| operands[if holds { 1 } else { 2 }])
            }
            (Self::Outcome(condition, holds), opcode @ (Opcode::ZExt | Opcode::SExt)) => {
                let one = if opcode == Opcode::ZExt { 1 } else { -1 };
                (step.operands()[0] == condition)
                    .then(|| step.ty().constant(one * i128::from(holds)))
            }
            (Self::Edge(from, join), Opcode::Phi) if step.block() == Some(join) => region
                .incoming(step)
                .into_iter()
                .find(|(own, _)| *own == from)
                .map(|(_, value)| value),
            _ => None,
        }
    }
}

fn arms_of(region: &HoistedRegion, step: Value) -> Option<Vec<Arm>> {
    let first = *step.operands().first()?;
    match step.opcode()? {
        Opcode::Select | Opcode::ZExt | Opcode::SExt if first.ty().integer_bits() == Some(1) => {
            Some([true, false].map(|holds| Arm::Outcome(first, holds)).into())
        }
        Opcode::Phi => {
            let join = step.block()?;
            Some(region.predecessors(join).map(|from| Arm::Edge(from, join)).collect())
        }
        _ => None,
    }
}

/// The address on each arm of some choice, if that makes all of them affine.
pub(crate) fn split(
    evaluator: &mut Evaluator,
    pointer: Value,
    block: Block,
) -> Option<Vec<(Arm, Address)>> {
    let region = evaluator.region;
    if region.opaque_loop(block).is_some() {
        return None;
    }
    // A choice on one side of another may never have been made, so it is not taken apart.
    let (mut steps, mut choices) = (Vec::new(), Vec::new());
    let (mut seen, mut worklist) = (HashSet::new(), vec![(pointer, true)]);
    while let Some((value, is_made)) = worklist.pop() {
        let value = region.underlying(value);
        let Some(home) = region.home(value).filter(|_| seen.insert(value)) else { continue };
        let is_this_iteration = region.loops(block).starts_with(region.loops(home))
            && region.recurrence(value).is_none()
            && region.opaque_loop(home).is_none();
        if !is_this_iteration || value.opcode() == Some(Opcode::Load) {
            // What comes from other iterations is read now, before any arm is supposed.
            evaluator.pointer(value, block).ok();
            continue;
        } else if steps.len() == MAX_STEPS {
            return None;
        }
        steps.push(value);
        let arms = arms_of(region, value);
        let operands = match value.opcode() {
            Some(Opcode::Phi) => region.incoming(value).into_iter().map(|(_, own)| own).collect(),
            _ => value.operands().split_off(arms.is_some().into()),
        };
        worklist.extend(operands.into_iter().map(|operand| (operand, is_made && arms.is_none())));
        choices.extend(arms.filter(|arms| is_made && arms.len() <= MAX_ARMS));
    }
    choices.into_iter().unique().find_map(|arms| {
        let on = |arm: Arm| {
            let picks = steps.iter().filter_map(|step| Some((*step, arm.pick(region, *step)?)));
            let own = evaluator.supposing(&picks.collect_vec(), &steps, pointer, block).ok()?;
            by_factor(&own.value)?;
            let mut address = Address::among(vec![own.base?], 0.into());
            address.offset = own.value;
            address.needs = own.needs.into_iter().map(|need| (need, block)).collect();
            Some((arm, address))
        };
        arms.into_iter().map(on).collect()
    })
}
