//! How a statement gets each value that it needs: as a counter, from a cell that still holds it,
//! from a scalar, or by computing it.

use std::collections::HashSet;

use jscop_expr::Cond;
use jscop_llvm::{Block, Effects, Opcode, Value};

use crate::ir::floats::{Harmless, folds_otherwise, harmless};
use crate::ir::instructions::is_pure;
use crate::statements::availability::CellAt;
use crate::statements::body_builder::BodyBuilder;
use crate::statements::translator::{MAX_TERMS, Scalar, Translator, check_type};
use crate::types::body::Term;
use crate::types::cells::{ProgramPoint, Reach, Reference};
use crate::types::refusal::{Result, refuse};

/// For all statements together: each repeats the operations that it shares with others.
const MAX_VISITS: usize = 10_000;

const CHEAP_INTRINSICS: [&str; 5] = ["fmuladd", "fma", "abs", "min", "max"];

impl Translator<'_, '_> {
    /// The term that has `value` at the current statement's point, if the value's block has run.
    pub fn resolve(&mut self, value: Value, builder: &mut BodyBuilder) -> Result<usize> {
        let value = self.modeller.region.underlying(value);
        if let Some(term) = builder.known.get(&value) {
            return Ok(*term);
        }
        let term = match self.modeller.region.home(value) {
            None if is_call_under_choice(value) => {
                let outside = |operand| builder.push(Term::Outside(operand));
                let operands = value.operands().into_iter().map(outside).collect();
                builder.push(Term::Operation { instruction: value, operands })
            }
            None => builder.push(Term::Outside(value)),
            Some(home) => self.resolve_inner(value, home, builder)?,
        };
        builder.known.insert(value, term);
        Ok(term)
    }

    fn resolve_inner(
        &mut self,
        value: Value,
        home: Block,
        builder: &mut BodyBuilder,
    ) -> Result<usize> {
        let (region, points) = (self.modeller.region, self.points);
        builder.visits += 1;
        self.visits += 1;
        if builder.visits > MAX_TERMS || self.visits > MAX_VISITS {
            let reason =
                format!("a statement has over {MAX_TERMS} operations, or all over {MAX_VISITS}");
            return refuse(value, reason);
        }
        check_type(value, value)?;
        if region.opaque_loop(home).is_some() {
            return Ok(self.read_scalar(Scalar::Output(value), builder));
        }
        let (defined, point) = (points.at(value), builder.point.clone());
        let is_in_scope = defined.shared_loops(&point) == defined.loops.len();
        let is_recurrence = region.recurrence(value).is_some();
        if is_recurrence
            && is_in_scope
            && let Ok(counter) = self.modeller.evaluator.operand(value, point.block)
        {
            self.modeller.meet(&counter.needs, home, value)?;
            self.modeller.limit_compared(&counter.value)?;
            return Ok(builder.push(Term::Counter {
                base: counter.base,
                value: counter.value,
                ty: value.ty(),
            }));
        }
        if (is_in_scope || self.has_run(home, builder))
            && let Some(term) = self.reread(value, home, is_in_scope, builder)?
        {
            return Ok(term);
        }
        if let Some(term) = self.assemble(value, builder)? {
            return Ok(term);
        }
        if let Some(phi) = self.carrier_of(value, home, &point)? {
            return Ok(self.read_scalar(Scalar::Phi(phi), builder));
        }
        let scalar = match value.opcode() {
            Some(Opcode::Phi) if !is_recurrence && self.is_choice(value, home) => {
                if defined.loops == point.loops {
                    return self.choose(value, home, builder);
                }
                Scalar::Saved(value)
            }
            Some(Opcode::Phi) if !is_recurrence => Scalar::Phi(value),
            Some(Opcode::Phi) if self.is_variable(value)? && self.is_current(value, &point) => {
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
            _ if !is_in_scope
                || ((is_costly(value) || guards_costly(value))
                    && defined.loops.len() < point.loops.len()) =>
            {
                Scalar::Saved(value)
            }
            _ => return self.compute(value, builder),
        };
        Ok(self.read_scalar(scalar, builder))
    }

    /// Reads the value from a cell that still holds it.
    fn reread(
        &mut self,
        value: Value,
        home: Block,
        is_in_scope: bool,
        builder: &mut BodyBuilder,
    ) -> Result<Option<usize>> {
        let (region, points) = (self.modeller.region, self.points);
        if let Some(arms) = self.chosen.get(&value).cloned() {
            return if is_in_scope { self.reread_chosen(home, &arms, builder) } else { Ok(None) };
        }
        if let Some(cell) = self.cells.get(&value).cloned() {
            let held = CellAt { point: points.at(value), cell };
            if !is_in_scope || !self.availability.holds(&held, &builder.point)? {
                return Ok(None);
            }
            let predicate = self.runs(home, None, builder)?;
            let address = self.resolve(value.operands()[0], builder)?;
            builder.access(held.cell);
            return Ok(Some(
                builder.push_if(predicate, Term::Load { instruction: value, address }),
            ));
        }
        // The cell must have been filled whenever the value was computed, or else in any case.
        let mut sure = region
            .dominators
            .above(builder.point.block)
            .filter(|block| self.modeller.is_exact(*block));
        let block = sure.next().filter(|_| self.has_run(home, builder)).unwrap_or(home);
        let point = ProgramPoint { block, ..builder.point.clone() };
        let Some(cell) =
            self.availability.find(value, &point, &|instruction| points.at(instruction))?
        else {
            return Ok(None);
        };
        self.read_cell(cell, home, builder).map(Some)
    }

    /// Reads a cell that is only known to be there if `home` has run.
    pub fn read_cell(
        &mut self,
        mut cell: Reference,
        home: Block,
        builder: &mut BodyBuilder,
    ) -> Result<usize> {
        let predicate = self.runs(home, None, builder)?;
        if predicate.is_some() {
            cell.reach = Reach::Maybe(self.narrowing(home, builder)?);
        }
        let access = builder.access(cell);
        Ok(builder.push_if(predicate, Term::Read(access)))
    }

    /// What is sure to hold in those of the current statement's instances for which `home` runs.
    pub fn narrowing(&self, home: Block, builder: &BodyBuilder) -> Result<Cond> {
        let is_narrower = !self.modeller.region.dominators.dominates(home, builder.point.block);
        Ok(if is_narrower { Cond::from_set(self.modeller.domain(home))? } else { Cond::TRUE })
    }

    pub(super) fn compute(
        &mut self,
        instruction: Value,
        builder: &mut BodyBuilder,
    ) -> Result<usize> {
        if matches!(instruction.opcode(), Some(Opcode::ExtractElement | Opcode::ExtractValue)) {
            return self.extract(instruction, builder);
        }
        let mut operands = Vec::new();
        for operand in instruction.operands() {
            check_type(instruction, operand)?;
            operands.push(self.resolve(operand, builder)?);
        }
        let predicate = match instruction.block().filter(|_| !instruction.is_speculatable()) {
            Some(home) => self.runs(home, None, builder)?,
            None => None,
        };
        Ok(builder.push_if(predicate, Term::Operation { instruction, operands }))
    }

    /// Whether a phi in a loop's header is neither a counter nor a reload, and so needs a scalar.
    fn is_variable(&mut self, phi: Value) -> Result<bool> {
        let points = self.points;
        let is_counter =
            phi.block().is_some_and(|block| self.modeller.evaluator.operand(phi, block).is_ok());
        Ok(!is_counter
            && self.availability.reload(phi, &|instruction| points.at(instruction))?.is_none())
    }

    /// Whether the scalar of a phi in a loop's header has not moved on to the next iteration's value.
    fn is_current(&self, phi: Value, point: &ProgramPoint) -> bool {
        let region = self.modeller.region;
        let Some((inner, ..)) = region.recurrence(phi) else { return false };
        let latch = region.entry_and_latch(inner).1;
        let defined = self.points.at(phi);
        let has_ended = defined.shared_loops(point) < defined.loops.len();
        point.rank <= self.points.next_written(phi)
            || (has_ended && region.exits(inner).all(|(from, _)| from != latch))
    }

    /// A phi whose scalar has already been given `value` for the next iteration. If the loop ends at
    /// its latch, that is written in the last iteration too, so it also serves after the loop.
    fn carrier_of(
        &mut self,
        value: Value,
        home: Block,
        point: &ProgramPoint,
    ) -> Result<Option<Value>> {
        let region = self.modeller.region;
        for &inner in region.loops(home) {
            let latch = region.entry_and_latch(inner).1;
            let is_in_latch =
                point.block == latch && point.loops.len() == region.loops(latch).len();
            if !is_in_latch && region.exits(inner).any(|(from, _)| from != latch) {
                continue;
            }
            for phi in inner.header().phis() {
                let carries = region
                    .recurrence(phi)
                    .is_some_and(|(_, _, next)| region.underlying(next) == value);
                if carries && self.points.next_written(phi) < point.rank && self.is_variable(phi)? {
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

/// Whether it is a choice whose arm has a costly operation that may set `errno` or raise a flag. The
/// two share a statement, so that the operation is only done for the instances that choose it.
fn guards_costly(choice: Value) -> bool {
    if choice.opcode() != Some(Opcode::Select) {
        return false;
    }
    let (mut seen, mut worklist) = (HashSet::new(), choice.operands().split_off(1));
    while let Some(value) = worklist.pop() {
        if value.block() == choice.block() && is_pure(value) && seen.insert(value) {
            if is_costly(value) && harmless(value) != Harmless::Always {
                return true;
            }
            worklist.extend(value.operands());
        }
    }
    false
}

/// Whether the value goes into one store and nowhere else, so that only one statement computes it.
fn feeds_one_store(value: Value) -> bool {
    let (mut seen, mut worklist, mut stores) = (HashSet::new(), vec![value], 0);
    while let Some(value) = worklist.pop() {
        for user in value.users().into_iter().filter(|user| seen.insert(*user)) {
            match user.opcode() {
                Some(Opcode::Store) => stores += 1,
                _ if user.block() == value.block() && is_pure(user) => worklist.push(user),
                _ => return false,
            }
        }
    }
    stores == 1
}

/// Whether LLVM has moved a math call out of its branch, and will put it back if its one user is still
/// a choice. It may set `errno`, so new code must not be a second user, and makes its own.
fn is_call_under_choice(value: Value) -> bool {
    let is_math =
        value.callee().is_some_and(|name| name.starts_with("llvm.") && name != "llvm.fmuladd");
    is_math
        && folds_otherwise(value)
        && matches!(&value.users()[..], [only] if only.opcode() == Some(Opcode::Select))
}
