//! The operations that lead to one value, in a form that can be run ahead of the region.

use std::collections::HashMap;

use jscop_expr::Cond;
use jscop_llvm::{Block, Opcode, Value};

use crate::ir::instructions::{is_plain_type, is_pure};
use crate::types::body::Term;
use crate::values::evaluator::Evaluator;

const MAX_STEPS: usize = 64;

/// Operations that a block has seen done, from counters and memory alone.
pub(crate) struct Slice {
    pub block: Block,
    pub terms: Vec<Term>,
    /// What the counters need, each with its block.
    pub needs: Vec<(Vec<Cond>, Block)>,
    /// The term of each value, as data and as a part of an address.
    known: HashMap<(Value, bool), usize>,
    steps: usize,
}

impl Slice {
    pub fn new(block: Block) -> Self {
        Self { block, terms: Vec::new(), needs: Vec::new(), known: HashMap::new(), steps: 0 }
    }

    pub fn push(&mut self, term: Term) -> usize {
        self.terms.push(term);
        self.terms.len() - 1
    }

    pub fn add(&mut self, evaluator: &mut Evaluator, value: Value) -> Option<usize> {
        self.resolve(evaluator, value, false)
    }

    pub fn loads(&self) -> impl Iterator<Item = Value> {
        self.terms.iter().filter_map(|term| match term {
            Term::Load { instruction, .. } => Some(*instruction),
            _ => None,
        })
    }

    fn resolve(
        &mut self,
        evaluator: &mut Evaluator,
        value: Value,
        is_address: bool,
    ) -> Option<usize> {
        let region = evaluator.region;
        let value = region.underlying(value);
        if let Some(term) = self.known.get(&(value, is_address)) {
            return Some(*term);
        }
        self.steps += 1;
        let around = region.loops(self.block);
        let is_current = |home: Block| {
            region.opaque_loop(home).is_none() && around.starts_with(region.loops(home))
        };
        let term = match (region.home(value), value.opcode()) {
            _ if self.steps > MAX_STEPS || !is_plain_type(value.ty()) => return None,
            (None, _) => Term::Outside(value),
            (Some(home), _) if !is_current(home) => return None,
            (Some(home), Some(Opcode::Phi)) => {
                region.recurrence(value)?;
                let counter = evaluator.operand(value, self.block).ok()?;
                self.needs.push((counter.needs, home));
                Term::Counter { base: counter.base, value: counter.value, ty: value.ty() }
            }
            (_, Some(Opcode::Load)) if !is_address => {
                let address = self.resolve(evaluator, value.operands()[0], true)?;
                Term::Load { instruction: value, address }
            }
            _ if is_pure(value) => {
                let operands = value.operands().into_iter();
                let operands = operands.map(|operand| self.resolve(evaluator, operand, is_address));
                Term::Operation { instruction: value, operands: operands.collect::<Option<_>>()? }
            }
            _ => return None,
        };
        let term = self.push(term);
        self.known.insert((value, is_address), term);
        Some(term)
    }
}
