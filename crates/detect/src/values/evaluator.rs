//! Integers, addresses and conditions as polynomials of the parameters and the iteration numbers.

use std::collections::HashMap;

use itertools::Itertools;
use jscop_expr::{Cond, Expr, Var};
use jscop_llvm::{Block, Flag, Loop, Opcode, Value};

use crate::control::size_tests::{inputs_of, sizes_of};
use crate::early::HoistedRegion;
use crate::ir::logic::logic;
use crate::types::refusal::Result;
use crate::values::integers::{Symbolic, arithmetic, choose, convert, intrinsic, shift_pair};
use crate::values::parameters::Parameters;

const MAX_RECURSION: usize = 200;
const MAX_LOW_DEPTH: usize = 5;
/// Conditions and recurrences are read anew at each use, which shared operands make exponential.
const MAX_STEPS: usize = 20_000;

/// The instruction that could not be read.
pub(crate) type Evaluated<T = Symbolic> = Result<T, Value>;

pub(crate) struct Evaluator<'a> {
    pub region: &'a HoistedRegion<'a>,
    pub parameters: Parameters,
    pub(super) known: HashMap<Value, Evaluated>,
    /// The keys of `known` in the order of their insertion.
    pub(super) history: Vec<Value>,
    pub(super) picks: Vec<(Value, Value)>,
    pub(super) recursion: usize,
    steps: usize,
}

impl<'a> Evaluator<'a> {
    pub fn new(region: &'a HoistedRegion<'a>) -> Self {
        Self {
            region,
            parameters: Parameters::default(),
            known: HashMap::new(),
            history: Vec::new(),
            picks: Vec::new(),
            recursion: 0,
            steps: 0,
        }
    }

    /// Says whether the budgets allow one more level of recursion.
    pub(super) fn descend(&mut self) -> bool {
        self.recursion += 1;
        self.steps += 1;
        self.recursion <= MAX_RECURSION && self.steps <= MAX_STEPS
    }

    /// The value as an instruction in `user` sees it: loops that have ended are at their last iteration.
    pub fn operand(&mut self, value: Value, user: Block) -> Evaluated {
        let result = self.pointer(value, user)?;
        match result.base {
            Some(base) if self.region.home(base).is_some() => Err(base),
            Some(_) if !value.ty().is_pointer() => Err(value),
            _ => Ok(result),
        }
    }

    /// As `operand`, but a base may be a load or a phi of the region, and an integer may have one.
    pub fn pointer(&mut self, value: Value, user: Block) -> Evaluated {
        let value = self.region.representative(value);
        let result = match self.known.get(&value) {
            Some(known) => known.clone(),
            None => self.remember(value),
        }?;
        self.seen_from(user, value, result)
    }

    /// As `operand`, if each of `picks` has the value beside it. `steps` lead from those to `value`
    /// within one iteration, and are read anew.
    pub fn supposing(
        &mut self,
        picks: &[(Value, Value)],
        steps: &[Value],
        value: Value,
        user: Block,
    ) -> Evaluated {
        let (known, mark) = (self.known.clone(), self.history.len());
        self.known.retain(|value, _| !steps.contains(value));
        self.picks = picks.to_vec();
        let result = self.operand(value, user);
        self.picks.clear();
        self.known = known;
        self.history.truncate(mark);
        result
    }

    /// `result`, which is true where `value` is computed, as an instruction in `user` sees it.
    pub fn seen_from(&mut self, user: Block, value: Value, mut result: Symbolic) -> Evaluated {
        let home = self.region.home(value).map_or(&[][..], |block| self.region.loops(block));
        let shared = home.iter().zip(self.region.loops(user)).take_while(|(a, b)| a == b).count();
        for (depth, inner) in home.iter().enumerate().skip(shared).rev() {
            let counter = Var::Dim(depth);
            if result.value.uses(&counter) || result.needs.iter().any(|need| need.uses(&counter)) {
                let last = self.last_iteration(*inner, &counter).ok_or(value)?;
                result.value = result.value.with(&counter, &last);
                let at_last = |need: &Cond| need.map(&mut |side| side.with(&counter, &last));
                let needs = result.needs.iter().map(at_last).chain([Cond::at_most(0, &last)]);
                result.needs = needs.filter(|need| !need.is_true()).collect();
            }
        }
        Ok(result)
    }

    /// The iteration that ends the loop, provided that this is not negative. What the loop's tests
    /// need is left out: the loop's own domain sees to that.
    fn last_iteration(&mut self, inner: Loop, counter: &Var) -> Option<Expr> {
        let goes_on = !self.stops(inner).ok()?.condition();
        let start_and_step = |value: &Expr| {
            let step = value.constant_stride(counter).filter(|step| *step != 0)?;
            let start = value - Expr::from(counter.clone()) * step;
            (!start.uses(counter)).then_some((start, step))
        };
        match &goes_on {
            Cond::NonNegative(slack) => {
                let (start, step) = start_and_step(slack).filter(|(_, step)| *step < 0)?;
                Some(start.floor_div(-step) + 1)
            }
            Cond::Any(sides) => {
                let Some(Cond::NonNegative(side)) = sides.first() else { return None };
                let difference = -(side + 1);
                let (start, step) = start_and_step(&difference)?;
                let is_inequality = goes_on == !Cond::zero(difference);
                start.divide_exactly(&(-step).into()).filter(|_| is_inequality)
            }
            _ => None,
        }
    }

    fn remember(&mut self, value: Value) -> Evaluated {
        let result = if !self.descend() || self.is_opaque(value) {
            Err(value)
        } else {
            self.structure(value)
        };
        self.recursion -= 1;
        let result =
            result.and_then(|result| if result.is_small() { Ok(result) } else { Err(value) });
        let result = result.or_else(|culprit| self.leaf(value).ok_or(culprit));
        self.assume(value, result.clone());
        result
    }

    pub(super) fn assume(&mut self, value: Value, result: Evaluated) {
        self.known.insert(value, result);
        self.history.push(value);
    }

    /// Whether a value from before the region is better taken as it is than taken apart.
    fn is_opaque(&self, value: Value) -> bool {
        use Opcode::*;
        let Some(block) = value.block().filter(|_| self.region.home(value).is_none()) else {
            return false;
        };
        let graph = self.region.graph;
        let is_in_ended_loop = !self.region.has(block)
            && graph
                .function
                .loop_of(block)
                .is_some_and(|inner| !graph.contains(inner, self.region.entry.0));
        let operands = value.operands();
        is_in_ended_loop
            || match value.opcode() {
                Some(Phi | UDiv | SDiv | URem | SRem | LShr | Select) => true,
                Some(AShr) => operands[0].opcode() != Some(Shl),
                Some(And) => operands[1].as_integer().is_none_or(|mask| mask >> 31 != 1),
                Some(ZExt) => operands[0].ty().integer_bits().is_some_and(|bits| bits < 32),
                Some(Or) => !value.has(Flag::Disjoint),
                Some(Xor) => operands[1].as_integer() != Some(-1),
                Some(Call) => value.callee().is_some_and(|name| name == "llvm.abs"),
                Some(Trunc) => operands[0].opcode().is_none_or(|opcode| opcode == Load),
                _ => false,
            }
    }

    fn leaf(&mut self, value: Value) -> Option<Symbolic> {
        let is_base = value.ty().is_pointer()
            && matches!(value.opcode(), Some(Opcode::Load | Opcode::Phi | Opcode::Select));
        if self.region.home(value).is_some() && !is_base {
            None
        } else if value.ty().is_pointer() {
            Some(Symbolic { base: Some(value), ..Symbolic::new(0.into(), true, false, &[]) })
        } else {
            let is_extended = value.opcode() == Some(Opcode::ZExt);
            let fits = value.ty().integer_bits().is_some_and(|bits| bits <= 64);
            fits.then(|| Symbolic::new(self.parameters.value(value), true, is_extended, &[]))
        }
    }

    /// The width of a pointer, or of an integer of at most 64 bits.
    pub(super) fn bits_of(&self, value: Value) -> Option<u32> {
        let pointer = value.ty().is_pointer().then(|| self.region.graph.function.pointer_bits());
        pointer.or(value.ty().integer_bits()).filter(|bits| *bits <= 64)
    }

    fn structure(&mut self, value: Value) -> Evaluated {
        if let Some(constant) = value.as_integer() {
            return Ok(Symbolic::new(constant.into(), true, constant >= 0, &[]));
        }
        let block = value.block().unwrap_or(self.region.entry.0);
        if let Some(&(_, picked)) = self.picks.iter().find(|(choice, _)| *choice == value) {
            return self.pointer(picked, block);
        }
        if value.indexed_type().is_some() && value.ty().is_pointer() {
            return self.address(value, block);
        }
        let opcode = value.opcode().ok_or(value)?;
        if opcode == Opcode::Phi {
            return self.phi(value, block);
        }
        let operands = value.operands();
        let bits = self.bits_of(value).ok_or(value)?;
        match opcode {
            Opcode::Select => {
                let (holds, needs) = self.condition(operands[0], block)?;
                let (then, otherwise) =
                    (self.pointer(operands[1], block)?, self.pointer(operands[2], block)?);
                return choose(holds, needs, &then, &otherwise).ok_or(value);
            }
            Opcode::PtrToInt | Opcode::IntToPtr => return self.cast_address(value, block),
            Opcode::Add | Opcode::Sub => {
                let (a, b) = (self.pointer(operands[0], block)?, self.pointer(operands[1], block)?);
                if a.base.or(b.base).is_some() {
                    return self.move_address(opcode, &a, &b).ok_or(value);
                }
            }
            Opcode::AShr if let Some((inner, left, right)) = shifts(value, bits) => {
                return Ok(shift_pair(&self.operand(inner, block)?, left, right, bits));
            }
            _ if value.ty().is_pointer() => return Err(value),
            _ if bits == 1 && self.region.home(value).is_some() && logic(value).is_some() => {
                let (holds, needs) = self.logic_of(value, block)?;
                let bit = Expr::select(holds, 1.into(), 0.into());
                return Ok(Symbolic { needs, ..Symbolic::new(bit, false, true, &[]) });
            }
            _ => {}
        }
        let mut integer = |position: usize| {
            let operand = operands
                .get(position)
                .filter(|operand| operand.ty().integer_bits().is_some())
                .ok_or(value)?;
            self.operand(*operand, block)
        };
        match opcode {
            Opcode::SExt | Opcode::ZExt | Opcode::Trunc | Opcode::Freeze => {
                let whole = convert(value, opcode, &integer(0)?);
                if opcode != Opcode::Trunc
                    || whole.needs.is_empty()
                    || whole.signed
                    || whole.unsigned
                {
                    return Ok(whole);
                }
                self.low_bits(operands[0], bits, block, MAX_LOW_DEPTH)
            }
            Opcode::Call => {
                let name = value.callee().ok_or(value)?;
                let (a, b) = (integer(0)?, integer(1)?);
                intrinsic(&name, &a, &b, bits).ok_or(value)
            }
            Opcode::Load => Err(value),
            _ => {
                let (a, b) = (integer(0)?, integer(1)?);
                let result = arithmetic(value, opcode, &a, &b, bits);
                result.or_else(|| self.periodic(value, &a, &b, bits)).ok_or(value)
            }
        }
    }

    /// The value modulo two to `bits`, for which it does not matter how its parts were extended.
    /// LLVM widens a counter that starts below zero with zeros if only its low bits are used.
    fn low_bits(&mut self, value: Value, bits: u32, user: Block, depth: usize) -> Evaluated {
        let (region, value) = (self.region, self.region.underlying(value));
        let (operands, inner) = (value.operands(), depth.saturating_sub(1));
        let is_at_hand = match region.home(value) {
            Some(home) => region.loops(user).starts_with(region.loops(home)),
            None => !self.is_opaque(value),
        };
        let step_of = |next: Value| {
            let is_step = next.opcode() == Some(Opcode::Add) && next.operands()[0] == value;
            is_step.then(|| next.operands()[1].as_integer())?
        };
        let (value, parts) = match value.opcode().filter(|_| depth > 0 && is_at_hand) {
            Some(Opcode::ZExt | Opcode::SExt) if self.bits_of(operands[0]) >= Some(bits) => {
                return self.low_bits(operands[0], bits, user, inner);
            }
            Some(Opcode::Add) => {
                let a = self.low_bits(operands[0], bits, user, inner)?;
                let b = self.low_bits(operands[1], bits, user, inner)?;
                (&a.value + &b.value, vec![a, b])
            }
            Some(Opcode::Phi)
                if let Some((around, start, next)) = region.recurrence(value)
                    && let Some(step) = step_of(next) =>
            {
                let start = self.low_bits(start, bits, user, inner)?;
                let counter = Expr::dim(region.loops(around.header()).len() - 1);
                (&start.value + counter * step, vec![start])
            }
            _ => {
                let whole = self.operand(value, user)?;
                (whole.value.clone(), vec![whole])
            }
        };
        Ok(Symbolic::new(value, false, false, &parts.iter().collect_vec()))
    }

    /// A remainder by the size of a loop that the dividend moves with, as in `(i + n - 1) % n`. This
    /// needs the dividend to stay within three periods.
    fn periodic(
        &mut self,
        remainder: Value,
        a: &Symbolic,
        b: &Symbolic,
        bits: u32,
    ) -> Option<Symbolic> {
        let (region, divisor) = (self.region, remainder.operands()[1]);
        let (a, b) = match remainder.opcode()? {
            Opcode::SRem => (a.as_signed(bits), b.as_signed(bits)),
            Opcode::URem => (a.as_unsigned(bits), b.as_unsigned(bits)),
            _ => return None,
        };
        let sizes = inputs_of(region.graph, divisor);
        let goes_round = |(depth, inner): (usize, &Loop)| {
            let step = a.value.constant_stride(&Var::Dim(depth));
            matches!(step, Some(1 | -1)) && sizes.is_subset(&sizes_of(region.graph, *inner))
        };
        let is_periodic = !sizes.is_empty()
            && b.value.is_parametric()
            && region.loops(remainder.block()?).iter().enumerate().any(goes_round);
        let past = |periods: i128| &a.value - &b.value * periods;
        let beyond_first = Expr::select(Cond::less(past(2), 0), past(1), past(2));
        let value = Expr::select(Cond::less(past(1), 0), past(0), beyond_first);
        let mut result = Symbolic::new(value, a.signed && b.signed, true, &[&a, &b]);
        result.needs.extend([Cond::at_most(0, past(0)), Cond::less(past(3), 0)]);
        is_periodic.then_some(result)
    }
}

/// For a right shift of a left shift that may lose bits: the operand, and the two amounts.
fn shifts(right: Value, bits: u32) -> Option<(Value, u32, u32)> {
    let amount = |shift: Value| {
        u32::try_from(shift.operands()[1].as_integer()?)
            .ok()
            .filter(|amount| *amount < bits.min(57))
    };
    let left = right.operands()[0];
    if left.opcode() != Some(Opcode::Shl) || left.has(Flag::NoSignedWrap) {
        return None;
    }
    Some((left.operands()[0], amount(left)?, amount(right)?))
}
