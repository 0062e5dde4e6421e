//! The tests that show a block to run in the first iteration of each loop around it.
//!
//! A size that is only loaded under a condition, as in `for (j = i + 1; j < n; j++) ... m->columns`,
//! can be loaded ahead once those have passed.

use std::collections::HashSet;

use jscop_llvm::{Block, Opcode, Value};

use crate::control::region::RegionCfg;
use crate::early::invariants::Invariants;
use crate::ir::instructions::is_pure;
use crate::types::checks::Preliminary;

const MAX_STEPS: usize = 32;

pub(crate) struct FirstIteration<'a> {
    region: &'a RegionCfg<'a>,
    /// What has been repeated so far.
    repeated: HashSet<Value>,
}

impl<'a> FirstIteration<'a> {
    pub fn new(region: &'a RegionCfg<'a>) -> Self {
        Self { region, repeated: HashSet::new() }
    }

    /// `None` if they cannot be made ahead. The region's biased branches are taken to have passed.
    pub fn way_to(&self, mut block: Block, known: &Invariants) -> Option<Vec<Preliminary>> {
        let (region, mut branches) = (self.region, Vec::new());
        while block != region.entry.1 {
            let entry = region.loop_headed_by(block).map(|inner| region.entry_and_latch(inner).0);
            block = match entry.or_else(|| region.control_equivalent(block)) {
                Some(earlier) => earlier,
                None => {
                    let [from] = region.predecessors(block).collect::<Vec<_>>()[..] else {
                        return None;
                    };
                    branches.push((from, block));
                    Some(from).filter(|from| {
                        region.graph.function.loop_of(*from) == region.graph.function.loop_of(block)
                    })?
                }
            };
        }
        let mut steps = Vec::new();
        for (from, to) in
            branches.into_iter().rev().filter(|(from, _)| region.tested(*from).is_some())
        {
            let mut first = FirstValue::new(region, known, from, &mut steps);
            let condition = first.of(from.condition()?)?;
            // A test such as `i > 0` would always fail.
            first.has_input.then_some(())?;
            steps.push(Preliminary::Expect { condition, outcome: from.successors()[0] == to });
        }
        Some(steps)
    }

    /// The way to an instruction, and then the steps that compute it. Of loads, these may repeat
    /// only `loads`, whose cells the region must not write.
    pub fn compute(
        &self,
        instruction: Value,
        loads: &[Value],
        known: &Invariants,
    ) -> Option<Vec<Preliminary>> {
        let block = instruction.block()?;
        let mut steps = self.way_to(block, known)?;
        FirstValue { loads, ..FirstValue::new(self.region, known, block, &mut steps) }
            .of(instruction)?;
        Some(steps)
    }

    pub fn add(&mut self, steps: Vec<Preliminary>, all: &mut Vec<Preliminary>) {
        all.extend(steps.into_iter().filter(|step| match step {
            Preliminary::Repeat { instruction, .. } => self.repeated.insert(*instruction),
            Preliminary::Expect { .. } => true,
        }));
    }
}

struct FirstValue<'a> {
    region: &'a RegionCfg<'a>,
    known: &'a Invariants,
    user: Block,
    steps: &'a mut Vec<Preliminary>,
    loads: &'a [Value],
    /// Whether anything but constants goes into it.
    has_input: bool,
    visits: usize,
}

impl<'a> FirstValue<'a> {
    fn new(
        region: &'a RegionCfg<'a>,
        known: &'a Invariants,
        user: Block,
        steps: &'a mut Vec<Preliminary>,
    ) -> Self {
        Self { region, known, user, steps, loads: &[], has_input: false, visits: 0 }
    }

    fn of(&mut self, value: Value) -> Option<Value> {
        let region = self.region;
        if let Some(outside) = self.known.outside(region, value) {
            self.has_input |= !outside.is_constant();
            return Some(outside);
        }
        let instruction = region.behind_phis(value);
        self.visits += 1;
        let is_current = |inner| region.graph.contains(inner, self.user);
        if self.visits > MAX_STEPS
            || !region.graph.function.loop_of(instruction.block()?).is_none_or(is_current)
        {
            return None;
        }
        if instruction.opcode() == Some(Opcode::Phi) {
            return self.of(region.recurrence(instruction)?.1);
        }
        let operands = instruction.operands().into_iter().map(|operand| self.of(operand));
        let operands = operands.collect::<Option<_>>()?;
        (is_pure(instruction) || self.loads.contains(&instruction)).then_some(())?;
        self.steps.push(Preliminary::Repeat { instruction, operands });
        Some(instruction)
    }
}
