//! Gives floating-point operations harmless operands in the lanes that the original does not compute.
//!
//! Those hold zeros or other cells' data, and `0 / 0` or `log(0)` would raise a flag, trap, or set
//! `errno`. A quiet NaN passes through arithmetic and the math library without a trace, and stays a
//! NaN, so one is enough for a whole chain of operations. What compares or converts gets zeros.

use jscop_detect::{Body, Harmless, Term, harmless};
use jscop_expr::Cond;
use jscop_llvm::{Flag, Opcode, Value};

use crate::ir::arithmetic::Arithmetic;
use crate::ir::rounding::hidden;
use crate::statement::demand::{Outcome, demands};

/// One of the things that must hold for a lane to have work.
#[derive(Clone, PartialEq, Eq)]
enum Condition<'a> {
    /// A part of the instance's guard.
    Affine(&'a Cond),
    Data(Outcome),
    /// The mask of the lanes that have not yet left a loop within the statement.
    Running(Value),
}

pub(crate) struct IdleLanes<'a> {
    arithmetic: &'a Arithmetic<'a>,
    guard: &'a Cond,
    demands: Vec<Vec<Outcome>>,
    /// For each term, the guard of the cell that it reads.
    cell_guards: Vec<Option<&'a Cond>>,
    /// For each term so far, conditions such that it is a NaN wherever one fails.
    nan_unless: Vec<Vec<Condition<'a>>>,
}

impl<'a> IdleLanes<'a> {
    /// `guard` holds for the lanes that are instances, and `cell_guard` gives that of an access.
    pub fn new(
        arithmetic: &'a Arithmetic<'a>,
        body: &Body,
        guard: &'a Cond,
        cell_guard: impl Fn(usize) -> Option<&'a Cond>,
    ) -> Self {
        let of_term = |term: &Term| match *term.bare() {
            Term::Read(access) => cell_guard(access),
            _ => None,
        };
        Self {
            arithmetic,
            guard,
            demands: demands(body),
            cell_guards: body.terms.iter().map(of_term).collect(),
            nan_unless: vec![Vec::new(); body.terms.len()],
        }
    }

    /// The operands for the operation that follows the terms which have `values`. `running` is the
    /// mask of the loop around it.
    pub fn operands(
        &mut self,
        operation: Value,
        terms: &[usize],
        values: &[Value],
        running: Option<Value>,
    ) -> Vec<Value> {
        let mut operands: Vec<_> = terms.iter().map(|term| values[*term]).collect();
        let name = operation.callee();
        let is_multiply_add = matches!(name.as_deref(), Some("llvm.fmuladd" | "llvm.fma"));
        let is_arithmetic = name.is_none() || is_multiply_add;
        // With -ffast-math, LLVM does not keep to the source's flags either.
        let kind = harmless(operation);
        if kind == Harmless::Always || (is_arithmetic && operation.has(Flag::Reassociable)) {
            return operands;
        }
        let affine = self.guard.conjuncts().iter().map(Condition::Affine);
        let data = self.demands[values.len()].iter().copied().map(Condition::Data);
        let conditions: Vec<_> =
            affine.chain(running.map(Condition::Running)).chain(data).collect();
        // A NaN that is only added comes too late for the product.
        let originals = &operation.operands()[..if is_multiply_add { 2 } else { terms.len() }];
        let is_variable =
            |slot: &usize| originals[*slot].ty().is_float() && !originals[*slot].is_constant();
        let slots: Vec<_> = (0..originals.len()).filter(is_variable).collect();

        let has_lanes = operands.iter().any(|operand| operand.ty().is_vector());
        for &slot in &slots {
            let is_its_task = |condition: &&Condition| {
                kind == Harmless::OnZeros || self.carrier(condition, &slots, terms) == Some(slot)
            };
            let masks = conditions.iter().filter(is_its_task).map(|own| self.mask(own, values));
            let mask = masks.fold(None, |all, mask| self.arithmetic.both(all, mask));
            if let Some(mask) = mask {
                operands[slot] = self.replaced(operands[slot], mask, kind, has_lanes);
            }
        }
        let is_everywhere = has_lanes || self.arithmetic.lanes == 1;
        if kind == Harmless::OnAnyNan && is_arithmetic && !slots.is_empty() {
            let is_exact = |condition: &Condition| {
                is_everywhere
                    || self.mask(condition, values).is_none_or(|own| !own.ty().is_vector())
            };
            self.nan_unless[values.len()] = conditions.into_iter().filter(is_exact).collect();
        }
        operands
    }

    /// Which operand is to be a NaN where the condition fails; `None` if one is already. A cell with
    /// that guard is best: the load's own mask may do it, and once for all copies that share it.
    fn carrier(&self, condition: &Condition, slots: &[usize], terms: &[usize]) -> Option<usize> {
        if slots.iter().any(|slot| self.nan_unless[terms[*slot]].contains(condition)) {
            return None;
        }
        let is_guarded = |slot: &&usize| {
            let guard = self.cell_guards[terms[**slot]];
            matches!((condition, guard), (Condition::Affine(part), Some(guard)) if guard.conjuncts().contains(part))
        };
        slots.iter().find(is_guarded).or(slots.first()).copied()
    }

    /// `None` if the condition is known to hold.
    fn mask(&self, condition: &Condition, values: &[Value]) -> Option<Value> {
        let builder = self.arithmetic.builder;
        let mask = match *condition {
            Condition::Affine(part) => self.arithmetic.condition(part),
            Condition::Running(mask) => mask,
            Condition::Data((term, true)) => values[term],
            Condition::Data((term, false)) => {
                let ones = builder.function().integer(1).constant(1);
                let ones = builder.splat(ones, values[term].ty().lanes().1);
                builder.binary(Opcode::Xor, values[term], ones)
            }
        };
        (mask.as_integer() != Some(-1)).then_some(mask)
    }

    /// An operation without lanes is needed if any lane needs it. The result is hidden, or LLVM would
    /// move the choice to after the operation.
    fn replaced(&self, operand: Value, mask: Value, kind: Harmless, has_lanes: bool) -> Value {
        let (builder, function) = (self.arithmetic.builder, self.arithmetic.builder.function());
        let element = operand.ty().lanes().0;
        let harmless = if kind == Harmless::OnZeros {
            element.zero()
        } else {
            let ones = function.integer(8 * function.bytes_of(element)).constant(-1);
            builder.cast(Opcode::BitCast, ones, element)
        };
        let mask = match mask.ty().is_vector() && !has_lanes {
            true => self.arithmetic.in_any_lane(builder.freeze(mask)),
            false => mask,
        };
        hidden(builder, self.arithmetic.select(mask, operand, harmless))
    }
}
