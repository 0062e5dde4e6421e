//! The tests that show a block to run in the first iteration of each loop around it.
//!
//! A size that is only loaded under a condition, as in `for (j = i + 1; j < n; j++) ... m->columns`,
//! can be loaded ahead once those have passed.

use std::collections::HashSet;

use jscop_llvm::{Block, Opcode, Value};

use crate::chains::Chain;
use crate::invariants::{Invariants, Preliminary, is_pure};

const MAX_STEPS: usize = 32;

pub(crate) struct FirstIteration<'a> {
    chain: &'a Chain<'a>,
    /// What has been repeated so far.
    repeated: HashSet<Value>,
}

impl<'a> FirstIteration<'a> {
    pub fn new(chain: &'a Chain<'a>) -> Self {
        Self { chain, repeated: HashSet::new() }
    }

    /// `None` if they cannot be made ahead. The chain's guards are taken to have passed.
    pub fn way_to(&self, mut block: Block, known: &Invariants) -> Option<Vec<Preliminary>> {
        let (chain, mut branches) = (self.chain, Vec::new());
        while block != chain.entry.1 {
            let entry = chain.loop_headed_by(block).map(|inner| chain.entry_and_latch(inner).0);
            block = match entry.or_else(|| chain.twin(block)) {
                Some(earlier) => earlier,
                None => {
                    let [from] = chain.predecessors(block).collect::<Vec<_>>()[..] else {
                        return None;
                    };
                    branches.push((from, block));
                    Some(from).filter(|from| {
                        chain.graph.function.loop_of(*from) == chain.graph.function.loop_of(block)
                    })?
                }
            };
        }
        let mut steps = Vec::new();
        for (from, to) in
            branches.into_iter().rev().filter(|(from, _)| chain.tested(*from).is_some())
        {
            let mut first = FirstValue::new(chain, known, from, &mut steps);
            let condition = first.of(from.condition()?)?;
            // A test such as `i > 0` would always fail.
            first.has_input.then_some(())?;
            steps.push(Preliminary::Expect { condition, outcome: from.successors()[0] == to });
        }
        Some(steps)
    }

    /// The way to an instruction, and then the steps that compute it. Of loads, these may repeat
    /// only `loads`, whose cells the chain must not write.
    pub fn compute(
        &self,
        instruction: Value,
        loads: &[Value],
        known: &Invariants,
    ) -> Option<Vec<Preliminary>> {
        let block = instruction.block()?;
        let mut steps = self.way_to(block, known)?;
        FirstValue { loads, ..FirstValue::new(self.chain, known, block, &mut steps) }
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
    chain: &'a Chain<'a>,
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
        chain: &'a Chain<'a>,
        known: &'a Invariants,
        user: Block,
        steps: &'a mut Vec<Preliminary>,
    ) -> Self {
        Self { chain, known, user, steps, loads: &[], has_input: false, visits: 0 }
    }

    fn of(&mut self, value: Value) -> Option<Value> {
        let chain = self.chain;
        if let Some(outside) = self.known.outside(chain, value) {
            self.has_input |= !outside.is_constant();
            return Some(outside);
        }
        let instruction = chain.underlying(value);
        self.visits += 1;
        let is_current = |inner| chain.graph.contains(inner, self.user);
        if self.visits > MAX_STEPS
            || !chain.graph.function.loop_of(instruction.block()?).is_none_or(is_current)
        {
            return None;
        }
        if instruction.opcode() == Some(Opcode::Phi) {
            return self.of(chain.recurrence(instruction)?.1);
        }
        let operands = instruction.operands().into_iter().map(|operand| self.of(operand));
        let operands = operands.collect::<Option<_>>()?;
        (is_pure(instruction) || self.loads.contains(&instruction)).then_some(())?;
        self.steps.push(Preliminary::Repeat { instruction, operands });
        Some(instruction)
    }
}
