//! Loads and stores whose address is a choice between affine ones.
//!
//! LLVM turns `c ? a[i] : b[j]` into one load from a chosen address. Here it is again an access for
//! each arm, under that arm's condition.

use std::collections::HashSet;

use itertools::Itertools;
use jscop_expr::Cond;
use jscop_llvm::{Block, Opcode, Value};

use crate::addresses::Address;
use crate::assumptions::by_factor;
use crate::availability::Holder;
use crate::chains::Chain;
use crate::draft::{Reach, Reference};
use crate::pending::{Pending, Predicate};
use crate::statements::Statements;
use crate::symbolic::Evaluator;
use crate::{Result, Term};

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
    fn pick(self, chain: &Chain, step: Value) -> Option<Value> {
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
            (Self::Edge(from, join), Opcode::Phi) if step.block() == Some(join) => chain
                .incoming(step)
                .into_iter()
                .find(|(own, _)| *own == from)
                .map(|(_, value)| value),
            _ => None,
        }
    }
}

fn arms_of(chain: &Chain, step: Value) -> Option<Vec<Arm>> {
    let first = *step.operands().first()?;
    match step.opcode()? {
        Opcode::Select | Opcode::ZExt | Opcode::SExt if first.ty().integer_bits() == Some(1) => {
            Some([true, false].map(|holds| Arm::Outcome(first, holds)).into())
        }
        Opcode::Phi => {
            let join = step.block()?;
            Some(chain.predecessors(join).map(|from| Arm::Edge(from, join)).collect())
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
    let chain = evaluator.chain;
    if chain.opaque_loop(block).is_some() {
        return None;
    }
    // A choice on one side of another may never have been made, so it is not taken apart.
    let (mut steps, mut choices) = (Vec::new(), Vec::new());
    let (mut seen, mut pending) = (HashSet::new(), vec![(pointer, true)]);
    while let Some((value, is_made)) = pending.pop() {
        let value = chain.underlying(value);
        let Some(home) = chain.home(value).filter(|_| seen.insert(value)) else { continue };
        let is_this_iteration = chain.loops(block).starts_with(chain.loops(home))
            && chain.recurrence(value).is_none()
            && chain.opaque_loop(home).is_none();
        if !is_this_iteration || value.opcode() == Some(Opcode::Load) {
            // What comes from other iterations is read now, before any arm is supposed.
            evaluator.pointer(value, block).ok();
            continue;
        } else if steps.len() == MAX_STEPS {
            return None;
        }
        steps.push(value);
        let arms = arms_of(chain, value);
        let operands = match value.opcode() {
            Some(Opcode::Phi) => chain.incoming(value).into_iter().map(|(_, own)| own).collect(),
            _ => value.operands().split_off(arms.is_some().into()),
        };
        pending.extend(operands.into_iter().map(|operand| (operand, is_made && arms.is_none())));
        choices.extend(arms.filter(|arms| is_made && arms.len() <= MAX_ARMS));
    }
    choices.into_iter().unique().find_map(|arms| {
        let on = |arm: Arm| {
            let picks = steps.iter().filter_map(|step| Some((*step, arm.pick(chain, *step)?)));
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

impl Statements<'_, '_> {
    /// Whether the access in `home` takes this arm, and the cell as one that it may touch.
    fn arm(
        &mut self,
        arm: Arm,
        home: Block,
        cell: &Reference,
        pending: &mut Pending,
    ) -> Result<(Predicate, Reference)> {
        let chain = self.modeller.chain;
        let runs = self.runs(home, None, pending)?;
        let (taken, bound) = match arm {
            Arm::Outcome(condition, holds) => {
                let term = Some(self.resolve(condition, pending)?);
                let affine = self.modeller.evaluator.condition(condition, home).ok();
                let affine =
                    affine.filter(|(test, needs)| needs.is_empty() && test.is_quasi_affine());
                let bound = affine.map_or(Cond::TRUE, |(test, _)| if holds { test } else { !test });
                (if holds { term } else { pending.not(term) }, bound)
            }
            Arm::Edge(from, join) => {
                let taken = self.takes(from, join, chain.fork_before(join), pending)?;
                (taken, Cond::from_set(self.modeller.edge(from, join))?)
            }
        };
        let bound = Cond::all([bound, self.narrowing(home, pending)?]);
        Ok((pending.both(runs, taken), Reference { reach: Reach::Maybe(bound), ..cell.clone() }))
    }

    /// Reads the value of a load again, if none of its cells has changed.
    pub fn reread_fork(
        &mut self,
        home: Block,
        arms: &[(Arm, Holder)],
        pending: &mut Pending,
    ) -> Result<Option<usize>> {
        for (_, holder) in arms {
            if !self.availability.holds(holder, &pending.site)? {
                return Ok(None);
            }
        }
        let mut reads = Vec::new();
        for (arm, holder) in arms {
            let (guard, cell) = self.arm(*arm, home, &holder.cell, pending)?;
            let access = pending.access(cell);
            reads.push((guard, pending.push_if(guard, Term::Read(access))));
        }
        Ok(Some(pending.select(reads)))
    }

    /// Adds the statement for one arm of a store.
    pub fn assign_arm(
        &mut self,
        arm: Arm,
        Holder { site, cell }: Holder,
        store: Value,
    ) -> Result<()> {
        let (home, mut pending) = (site.block, self.begin(site));
        let (guard, cell) = self.arm(arm, home, &cell, &mut pending)?;
        let value = self.resolve(store.operands()[0], &mut pending)?;
        self.push(pending.assign(cell, value, guard, store))
    }
}
