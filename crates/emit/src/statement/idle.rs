//! Gives floating-point operations harmless operands in the lanes that the original does not compute.
//!
//! Those hold zeros or other cells' data, and `0 / 0` or `log(0)` would raise a flag, trap, or set
//! `errno`. A quiet NaN passes through arithmetic and the math library without a trace, and stays a
//! NaN, so one is enough for a whole chain of operations. What compares or converts gets zeros.
//!
//! A register that stands for a cell has a NaN in each lane that is idle for as long as it lives. So
//! a sum in it needs no choice within its loop.

use jscop_detect::{Body, Harmless, Outcome, Term, demands, harmless};
use jscop_expr::Cond;
use jscop_llvm::{Flag, Opcode, Value};
use jscop_loops::Place;

use crate::ir::arithmetic::Arithmetic;
use crate::ir::rounding::{hidden, is_fused, nan};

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
    pub demands: Vec<Vec<Outcome>>,
    places: &'a [Place],
    /// For each term, the guard of the cell that it reads.
    cell_guards: Vec<Option<&'a Cond>>,
    /// For each term so far, conditions such that it is a NaN wherever one fails.
    nan_unless: Vec<Vec<Condition<'a>>>,
}

impl<'a> IdleLanes<'a> {
    /// `guard` holds for the lanes that are instances, and `places` are those of the accesses.
    pub fn new(
        arithmetic: &'a Arithmetic<'a>,
        body: &Body,
        guard: &'a Cond,
        places: &'a [Place],
    ) -> Self {
        let read = |term: &Term| match *term.bare() {
            Term::Read(access) => places.get(access),
            _ => None,
        };
        let cell_guard = |term| match read(term)? {
            Place::Memory(cell) => Some(&cell.guard),
            _ => None,
        };
        let nan_unless = |term| read(term).map(|place| lasting(guard, place)).unwrap_or_default();
        Self {
            arithmetic,
            guard,
            demands: demands(body),
            places,
            cell_guards: body.terms.iter().map(cell_guard).collect(),
            nan_unless: body.terms.iter().map(nan_unless).collect(),
        }
    }

    /// What to write to the access's place for the term, so that a register keeps its NaNs.
    pub fn written(&self, access: usize, term: usize, values: &[Value]) -> Value {
        let mut lacking = lasting(self.guard, &self.places[access]);
        lacking.retain(|condition| !self.nan_unless[term].contains(condition));
        let value = values[term];
        match self.all(&lacking, values).filter(|_| value.ty().lanes().0.is_float()) {
            Some(mask) => self.replaced(value, mask, Harmless::OnAnyNan, true),
            None => value,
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
        let (kind, affine) =
            (harmless(operation), self.guard.conjuncts().iter().map(Condition::Affine));
        if kind == Harmless::Always {
            return operands;
        } else if is_arithmetic && operation.has(Flag::Reassociable) {
            // With -ffast-math, LLVM does not keep to the source's flags either.
            self.nan_unless[values.len()] = affine.collect();
            return operands;
        }
        let data = self.demands[values.len()].iter().copied().map(Condition::Data);
        let conditions: Vec<_> =
            affine.chain(running.map(Condition::Running)).chain(data).collect();
        // A NaN that is only added comes too late for the product, but x86 spares a fused one.
        let builder = self.arithmetic.builder;
        let spares = is_multiply_add && builder.function().is_x86() && is_fused(builder, operation);
        let is_open =
            |condition: &&Condition| !spares || !self.nan_unless[terms[2]].contains(condition);
        let originals = &operation.operands()[..if is_multiply_add { 2 } else { terms.len() }];
        let is_variable =
            |slot: &usize| originals[*slot].ty().is_float() && !originals[*slot].is_constant();
        let slots: Vec<_> = (0..originals.len()).filter(is_variable).collect();

        let has_lanes = operands.iter().any(|operand| operand.ty().is_vector());
        for &slot in &slots {
            let is_its_task = |condition: &&Condition| {
                kind == Harmless::OnZeros || self.carrier(condition, &slots, terms) == Some(slot)
            };
            let mut own: Vec<_> =
                conditions.iter().filter(is_open).filter(is_its_task).cloned().collect();
            // With the load's very mask, LLVM has the load make the choice.
            if let Some(guard) = self.cell_guards[terms[slot]] {
                let before = own.len();
                own.retain(|condition| !is_part_of(condition, guard));
                own.extend((own.len() < before).then_some(Condition::Affine(guard)));
            }
            if let Some(mask) = self.all(&own, values) {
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
            self.cell_guards[terms[**slot]].is_some_and(|guard| is_part_of(condition, guard))
        };
        slots.iter().find(is_guarded).or(slots.first()).copied()
    }

    /// The lanes that are instances and have all the outcomes.
    pub fn lanes_with(&self, outcomes: &[Outcome], values: &[Value]) -> Option<Value> {
        let data = outcomes.iter().copied().map(Condition::Data);
        self.all(
            &[Condition::Affine(self.guard)].into_iter().chain(data).collect::<Vec<_>>(),
            values,
        )
    }

    fn all(&self, conditions: &[Condition], values: &[Value]) -> Option<Value> {
        let masks = conditions.iter().map(|own| self.mask(own, values));
        masks.fold(None, |all, mask| self.arithmetic.both(all, mask))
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
        let (builder, element) = (self.arithmetic.builder, operand.ty().lanes().0);
        let harmless =
            if kind == Harmless::OnZeros { element.zero() } else { nan(builder, element) };
        let mask = match mask.ty().is_vector() && !has_lanes {
            true => self.arithmetic.in_any_lane(builder.freeze(mask)),
            false => mask,
        };
        hidden(builder, self.arithmetic.select(mask, operand, harmless))
    }
}

fn is_part_of(condition: &Condition, guard: &Cond) -> bool {
    matches!(condition, Condition::Affine(part) if guard.conjuncts().contains(part))
}

/// For a register, the parts of the instance's guard that stay as they are while it lives.
fn lasting<'a>(guard: &'a Cond, place: &Place) -> Vec<Condition<'a>> {
    let Place::Register { guard: changing, .. } = place else { return Vec::new() };
    let parts = guard.conjuncts().iter().filter(|part| !changing.conjuncts().contains(part));
    parts.map(Condition::Affine).collect()
}

/// What a register starts with, if `loaded` has the cells for which the guard holds.
pub(crate) fn held(arithmetic: &Arithmetic, loaded: Value, guard: &Cond) -> Value {
    let (builder, element) = (arithmetic.builder, loaded.ty().lanes().0);
    match arithmetic.mask(guard).filter(|_| element.is_float()) {
        Some(mask) => hidden(builder, arithmetic.select(mask, loaded, nan(builder, element))),
        None => loaded,
    }
}
