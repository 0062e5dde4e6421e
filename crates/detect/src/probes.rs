//! Assumptions about data, which the new code tests for every iteration before its loops run.
//!
//! It makes the tests in the original's order, and stops at the first that fails. Up to there the
//! original runs as modelled, and so makes the same loads: none can fault.

use std::collections::HashMap;

use jscop_expr::{Cond, Expr};
use jscop_llvm::{Block, Loop, Opcode, Value};

use crate::assumptions::{Cause, lengths_of};
use crate::domains::Modeller;
use crate::invariants::is_pure;
use crate::memory::is_plain_type;
use crate::symbolic::Evaluator;
use crate::{Body, PARAMETER_LIMIT, Result, Term};

const MAX_STEPS: usize = 64;

pub struct Probe {
    pub block: Block,
    /// Those around the block, outermost first.
    pub loops: Vec<Loop>,
    /// The iterations in which the test must hold. This can be computed in 64 bits for counters
    /// up to [`PARAMETER_LIMIT`].
    pub domain: Cond,
    /// For each of their loops, a number that its counter stays below.
    pub lengths: Vec<Expr>,
    /// Its loads have addresses of their own. Its value may be poison.
    pub test: Body,
    /// What it means if the test fails, in the source's terms.
    pub failure: String,
}

/// Operations that a block has seen done, from counters and memory alone.
pub(crate) struct Slice {
    block: Block,
    terms: Vec<Term>,
    /// What the counters need, each with its block.
    needs: Vec<(Vec<Cond>, Block)>,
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

    /// Assumes that the last term always holds, which `condition` says in words. The caller sees to
    /// it that the loaded cells do not change.
    ///
    /// `None` if data decides whether the block runs, or its domain has huge numbers.
    pub fn finish(
        self,
        modeller: &mut Modeller,
        condition: &str,
        cause: Cause,
    ) -> Result<Option<Probe>> {
        let (iterations, anchor) = (modeller.domain(self.block).clone(), cause.at);
        let domain = Cond::from_set(&iterations)?;
        let fits = domain.magnitude(&|_| PARAMETER_LIMIT as f64) < (1u64 << 62) as f64;
        if !fits || !modeller.is_exact(self.block) {
            return Ok(None);
        }
        for (needs, home) in self.needs {
            modeller.meet(&needs, home, anchor)?;
        }
        for term in &self.terms {
            if let Term::Counter { value, .. } = term {
                modeller.limit_compared(value)?;
            }
        }
        if modeller.assumptions.listed.iter().all(|known| known.condition != condition) {
            modeller.assumptions.list(condition, cause);
        }
        Ok(Some(Probe {
            block: self.block,
            loops: modeller.chain.loops(self.block).to_vec(),
            domain,
            lengths: lengths_of(&iterations, 0)?,
            test: Body { terms: self.terms, anchor, is_reduction: false },
            failure: cause.failure.into(),
        }))
    }

    fn resolve(
        &mut self,
        evaluator: &mut Evaluator,
        value: Value,
        is_address: bool,
    ) -> Option<usize> {
        let chain = evaluator.chain;
        let value = chain.underlying(value);
        if let Some(term) = self.known.get(&(value, is_address)) {
            return Some(*term);
        }
        self.steps += 1;
        let around = chain.loops(self.block);
        let is_current = |home: Block| {
            chain.opaque_loop(home).is_none() && around.starts_with(chain.loops(home))
        };
        let term = match (chain.home(value), value.opcode()) {
            _ if self.steps > MAX_STEPS || !is_plain_type(value.ty()) => return None,
            (None, _) => Term::Outside(value),
            (Some(home), _) if !is_current(home) => return None,
            (Some(home), Some(Opcode::Phi)) => {
                chain.recurrence(value)?;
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
