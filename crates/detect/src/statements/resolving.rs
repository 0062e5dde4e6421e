//! How a statement gets each value that it needs: as a counter, from a cell that still holds it,
//! from a scalar, or by computing it.

use std::collections::HashSet;

use jscop_expr::Cond;
use jscop_llvm::{Block, Effects, Opcode, Value};

use crate::availability::Holder;
use crate::draft::{Reach, Reference, Site};
use crate::invariants::is_pure;
use crate::pending::Pending;
use crate::{Result, Term, refuse};

use super::{MAX_TERMS, Scalar, Statements, check_type};

/// For all statements together: each repeats the operations that it shares with others.
const MAX_VISITS: usize = 10_000;

const CHEAP_INTRINSICS: [&str; 5] = ["fmuladd", "fma", "abs", "min", "max"];

impl Statements<'_, '_> {
    /// The term that has `value` at the pending statement's site, if the value's block has run.
    pub fn resolve(&mut self, value: Value, pending: &mut Pending) -> Result<usize> {
        let value = self.modeller.chain.underlying(value);
        if let Some(term) = pending.known.get(&value) {
            return Ok(*term);
        }
        let term = match self.modeller.chain.home(value) {
            None => pending.push(Term::Outside(value)),
            Some(home) => self.resolve_inner(value, home, pending)?,
        };
        pending.known.insert(value, term);
        Ok(term)
    }

    fn resolve_inner(&mut self, value: Value, home: Block, pending: &mut Pending) -> Result<usize> {
        let (chain, sites) = (self.modeller.chain, self.sites);
        pending.visits += 1;
        self.visits += 1;
        if pending.visits > MAX_TERMS || self.visits > MAX_VISITS {
            let reason =
                format!("a statement has over {MAX_TERMS} operations, or all over {MAX_VISITS}");
            return refuse(value, reason);
        }
        check_type(value, value)?;
        if chain.opaque_loop(home).is_some() {
            return Ok(self.read_scalar(Scalar::Output(value), pending));
        }
        let (defined, site) = (sites.at(value), pending.site.clone());
        let is_in_scope = defined.shared_loops(&site) == defined.loops.len();
        let is_recurrence = chain.recurrence(value).is_some();
        if is_recurrence
            && is_in_scope
            && let Ok(counter) = self.modeller.evaluator.operand(value, site.block)
        {
            self.modeller.meet(&counter.needs, home, value)?;
            self.modeller.limit_compared(&counter.value)?;
            return Ok(pending.push(Term::Counter {
                base: counter.base,
                value: counter.value,
                ty: value.ty(),
            }));
        }
        if (is_in_scope || self.has_run(home, pending))
            && let Some(term) = self.reread(value, home, is_in_scope, pending)?
        {
            return Ok(term);
        }
        if let Some(term) = self.assemble(value, pending)? {
            return Ok(term);
        }
        if let Some(phi) = self.carrier_of(value, home, &site)? {
            return Ok(self.read_scalar(Scalar::Phi(phi), pending));
        }
        let scalar = match value.opcode() {
            Some(Opcode::Phi) if !is_recurrence && self.is_choice(value, home) => {
                if defined.loops == site.loops {
                    return self.choose(value, home, pending);
                }
                Scalar::Saved(value)
            }
            Some(Opcode::Phi) if !is_recurrence => Scalar::Phi(value),
            Some(Opcode::Phi) if self.is_variable(value)? && self.is_current(value, &site) => {
                Scalar::Phi(value)
            }
            Some(Opcode::Phi | Opcode::Load) => Scalar::Saved(value),
            Some(Opcode::Call) if value.effects() != Effects::None => Scalar::Saved(value),
            // Each copy of a `freeze` may choose another value for poison.
            Some(Opcode::Freeze) if !feeds_one_store(value) => Scalar::Saved(value),
            Some(Opcode::ExtractElement)
                if self.availability.pieces.contains_key(&value.operands()[0]) =>
            {
                Scalar::Saved(value)
            }
            _ if !is_in_scope || (is_costly(value) && defined.loops.len() < site.loops.len()) => {
                Scalar::Saved(value)
            }
            _ => return self.compute(value, pending),
        };
        Ok(self.read_scalar(scalar, pending))
    }

    /// Reads the value from a cell that still holds it.
    fn reread(
        &mut self,
        value: Value,
        home: Block,
        is_in_scope: bool,
        pending: &mut Pending,
    ) -> Result<Option<usize>> {
        let (chain, sites) = (self.modeller.chain, self.sites);
        if let Some(arms) = self.forks.get(&value).cloned() {
            return if is_in_scope { self.reread_fork(home, &arms, pending) } else { Ok(None) };
        }
        if let Some(cell) = self.cells.get(&value).cloned() {
            let holder = Holder { site: sites.at(value), cell };
            if !is_in_scope || !self.availability.holds(&holder, &pending.site)? {
                return Ok(None);
            }
            let guard = self.runs(home, None, pending)?;
            let address = self.resolve(value.operands()[0], pending)?;
            pending.access(holder.cell);
            return Ok(Some(pending.push_if(guard, Term::Load { instruction: value, address })));
        }
        // The cell must have been filled whenever the value was computed, or else in any case.
        let mut sure = chain
            .dominators
            .above(pending.site.block)
            .filter(|block| self.modeller.is_exact(*block));
        let block = sure.next().filter(|_| self.has_run(home, pending)).unwrap_or(home);
        let site = Site { block, ..pending.site.clone() };
        let Some(cell) =
            self.availability.find(value, &site, &|instruction| sites.at(instruction))?
        else {
            return Ok(None);
        };
        self.read_cell(cell, home, pending).map(Some)
    }

    /// Reads a cell that is only known to be there if `home` has run.
    pub fn read_cell(
        &mut self,
        mut cell: Reference,
        home: Block,
        pending: &mut Pending,
    ) -> Result<usize> {
        let guard = self.runs(home, None, pending)?;
        if guard.is_some() {
            cell.reach = Reach::Maybe(self.narrowing(home, pending)?);
        }
        let access = pending.access(cell);
        Ok(pending.push_if(guard, Term::Read(access)))
    }

    /// What is sure to hold in those of the pending statement's instances for which `home` runs.
    pub fn narrowing(&self, home: Block, pending: &Pending) -> Result<Cond> {
        let is_narrower = !self.modeller.chain.dominators.dominates(home, pending.site.block);
        Ok(if is_narrower { Cond::from_set(self.modeller.domain(home))? } else { Cond::TRUE })
    }

    pub(super) fn compute(&mut self, instruction: Value, pending: &mut Pending) -> Result<usize> {
        if matches!(instruction.opcode(), Some(Opcode::ExtractElement | Opcode::ExtractValue)) {
            return self.extract(instruction, pending);
        }
        let mut operands = Vec::new();
        for operand in instruction.operands() {
            check_type(instruction, operand)?;
            operands.push(self.resolve(operand, pending)?);
        }
        let guard = match instruction.block().filter(|_| !instruction.is_speculatable()) {
            Some(home) => self.runs(home, None, pending)?,
            None => None,
        };
        Ok(pending.push_if(guard, Term::Operation { instruction, operands }))
    }

    /// Whether a phi in a loop's header is neither a counter nor a reload, and so needs a scalar.
    fn is_variable(&mut self, phi: Value) -> Result<bool> {
        let sites = self.sites;
        let is_counter =
            phi.block().is_some_and(|block| self.modeller.evaluator.operand(phi, block).is_ok());
        Ok(!is_counter
            && self.availability.reload(phi, &|instruction| sites.at(instruction))?.is_none())
    }

    /// Whether the scalar of a phi in a loop's header has not moved on to the next iteration's value.
    fn is_current(&self, phi: Value, site: &Site) -> bool {
        let chain = self.modeller.chain;
        let Some((inner, ..)) = chain.recurrence(phi) else { return false };
        let latch = chain.entry_and_latch(inner).1;
        let defined = self.sites.at(phi);
        let has_ended = defined.shared_loops(site) < defined.loops.len();
        site.rank <= self.sites.next_written(phi)
            || (has_ended && chain.exits(inner).all(|(from, _)| from != latch))
    }

    /// A phi whose scalar has already been given `value` for the next iteration. If the loop ends at
    /// its latch, that is written in the last iteration too, so it also serves after the loop.
    fn carrier_of(&mut self, value: Value, home: Block, site: &Site) -> Result<Option<Value>> {
        let chain = self.modeller.chain;
        for &inner in chain.loops(home) {
            let latch = chain.entry_and_latch(inner).1;
            let is_in_latch = site.block == latch && site.loops.len() == chain.loops(latch).len();
            if !is_in_latch && chain.exits(inner).any(|(from, _)| from != latch) {
                continue;
            }
            for phi in inner.header().phis() {
                let carries = chain
                    .recurrence(phi)
                    .is_some_and(|(_, _, next)| chain.underlying(next) == value);
                if carries && self.sites.next_written(phi) < site.rank && self.is_variable(phi)? {
                    return Ok(Some(phi));
                }
            }
        }
        Ok(None)
    }
}

/// Whether the operation is worth a scalar, to keep it out of an inner loop.
fn is_costly(instruction: Value) -> bool {
    use Opcode::*;
    match instruction.opcode() {
        Some(Call) => {
            !instruction.is_widenable()
                || !instruction
                    .callee()
                    .is_some_and(|name| CHEAP_INTRINSICS.iter().any(|cheap| name.contains(cheap)))
        }
        opcode => matches!(opcode, Some(FDiv | FRem | SDiv | UDiv | SRem | URem)),
    }
}

/// Whether the value goes into one store and nowhere else, so that only one statement computes it.
fn feeds_one_store(value: Value) -> bool {
    let (mut seen, mut pending, mut stores) = (HashSet::new(), vec![value], 0);
    while let Some(value) = pending.pop() {
        for user in value.users().into_iter().filter(|user| seen.insert(*user)) {
            match user.opcode() {
                Some(Opcode::Store) => stores += 1,
                _ if user.block() == value.block() && is_pure(user) => pending.push(user),
                _ => return false,
            }
        }
    }
    stores == 1
}
