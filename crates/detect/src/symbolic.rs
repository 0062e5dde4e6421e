//! Integers, addresses and conditions as polynomials of the parameters and the iteration numbers.

use std::collections::HashMap;

use itertools::Itertools;
use jscop_expr::{Cond, Expr, Var};
use jscop_llvm::{Block, Flag, Function, Loop, Opcode, Predicate, Value};

use crate::assumptions::parameter_names;
use crate::chains::Chain;
use crate::integers::{Symbolic, arithmetic, choose, compare, convert, intrinsic, shift_pair};
use crate::parameters::Parameters;
use crate::size_guards::{roots, sizes_of};
use crate::triangles::sum_of_steps;

const MAX_RECURSION: usize = 200;
const MAX_LOW_DEPTH: usize = 5;
/// Conditions and recurrences are read anew at each use, which shared operands make exponential.
const MAX_STEPS: usize = 20_000;

/// The instruction that could not be read.
pub(crate) type Evaluated<T = Symbolic> = Result<T, Value>;

/// The forms that LLVM gives to logic on one bit.
pub(crate) enum Logic {
    Same(Value),
    Not(Value),
    And(Value, Value),
    Or(Value, Value),
    Compare(Predicate, Value, Value),
}

pub(crate) fn logic(condition: Value) -> Option<Logic> {
    Some(match (condition.opcode()?, condition.operands().as_slice()) {
        (Opcode::ICmp, &[a, b]) => Logic::Compare(condition.predicate(), a, b),
        (Opcode::Freeze, &[a]) => Logic::Same(a),
        (Opcode::Xor, &[a, b]) if b.as_integer() == Some(-1) => Logic::Not(a),
        (Opcode::And, &[a, b]) => Logic::And(a, b),
        (Opcode::Or, &[a, b]) => Logic::Or(a, b),
        (Opcode::Select, &[a, b, c]) if c.as_integer() == Some(0) => Logic::And(a, b),
        (Opcode::Select, &[a, b, c]) if b.as_integer() == Some(-1) => Logic::Or(a, c),
        _ => return None,
    })
}

pub(crate) struct Evaluator<'a> {
    pub chain: &'a Chain<'a>,
    pub parameters: Parameters,
    known: HashMap<Value, Evaluated>,
    /// The keys of `known` in the order of their insertion.
    history: Vec<Value>,
    picks: Vec<(Value, Value)>,
    recursion: usize,
    steps: usize,
}

impl<'a> Evaluator<'a> {
    pub fn new(chain: &'a Chain<'a>) -> Self {
        Self {
            chain,
            parameters: Parameters::default(),
            known: HashMap::new(),
            history: Vec::new(),
            picks: Vec::new(),
            recursion: 0,
            steps: 0,
        }
    }

    /// Says whether the budgets allow one more level of recursion.
    fn descend(&mut self) -> bool {
        self.recursion += 1;
        self.steps += 1;
        self.recursion <= MAX_RECURSION && self.steps <= MAX_STEPS
    }

    /// The value as an instruction in `user` sees it: loops that have ended are at their last iteration.
    pub fn operand(&mut self, value: Value, user: Block) -> Evaluated {
        let result = self.pointer(value, user)?;
        match result.base {
            Some(base) if self.chain.home(base).is_some() => Err(base),
            Some(_) if !value.ty().is_pointer() => Err(value),
            _ => Ok(result),
        }
    }

    /// As `operand`, but a base may be a load or a phi of the chain, and an integer may have one.
    pub fn pointer(&mut self, value: Value, user: Block) -> Evaluated {
        let value = self.chain.representative(value);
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
        let home = self.chain.home(value).map_or(&[][..], |block| self.chain.loops(block));
        let shared = home.iter().zip(self.chain.loops(user)).take_while(|(a, b)| a == b).count();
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
            let step = value.stride(counter)?.as_constant().filter(|step| *step != 0)?;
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

    fn assume(&mut self, value: Value, result: Evaluated) {
        self.known.insert(value, result);
        self.history.push(value);
    }

    /// Whether a value from before the chain is better taken as it is than taken apart.
    fn is_opaque(&self, value: Value) -> bool {
        use Opcode::*;
        let Some(block) = value.block().filter(|_| self.chain.home(value).is_none()) else {
            return false;
        };
        let graph = self.chain.graph;
        let is_in_ended_loop = !self.chain.has(block)
            && graph
                .function
                .loop_of(block)
                .is_some_and(|inner| !graph.contains(inner, self.chain.entry.0));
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
        if self.chain.home(value).is_some() && !is_base {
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
    fn bits_of(&self, value: Value) -> Option<u32> {
        let pointer = value.ty().is_pointer().then(|| self.chain.graph.function.pointer_bits());
        pointer.or(value.ty().integer_bits()).filter(|bits| *bits <= 64)
    }

    fn structure(&mut self, value: Value) -> Evaluated {
        if let Some(constant) = value.as_integer() {
            return Ok(Symbolic::new(constant.into(), true, constant >= 0, &[]));
        }
        let block = value.block().unwrap_or(self.chain.entry.0);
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
            _ if bits == 1 && self.chain.home(value).is_some() && logic(value).is_some() => {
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
        let (chain, value) = (self.chain, self.chain.underlying(value));
        let (operands, inner) = (value.operands(), depth.saturating_sub(1));
        let is_at_hand = match chain.home(value) {
            Some(home) => chain.loops(user).starts_with(chain.loops(home)),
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
                if let Some((around, start, next)) = chain.recurrence(value)
                    && let Some(step) = step_of(next) =>
            {
                let start = self.low_bits(start, bits, user, inner)?;
                let counter = Expr::dim(chain.loops(around.header()).len() - 1);
                (&start.value + counter * step, vec![start])
            }
            _ => {
                let whole = self.operand(value, user)?;
                (whole.value.clone(), vec![whole])
            }
        };
        Ok(Symbolic::new(value, false, false, &parts.iter().collect_vec()))
    }

    /// An integer keeps the base of the pointer that it was made from. It can be turned back unless
    /// a parameter, such as the distance between two arrays, may have moved it into another array.
    fn cast_address(&mut self, cast: Value, block: Block) -> Evaluated {
        let operand = self.pointer(cast.operands()[0], block)?;
        let is_moved = cast.ty().is_pointer()
            && (self.chain.home(cast).is_none()
                || parameter_names(&operand.value).next().is_some());
        let is_whole = self.bits_of(cast) == self.bits_of(cast.operands()[0]);
        Some(operand).filter(|own| own.base.is_some() && is_whole && !is_moved).ok_or(cast)
    }

    /// A sum or difference of integers, of which some were made from pointers.
    fn move_address(&mut self, opcode: Opcode, a: &Symbolic, b: &Symbolic) -> Option<Symbolic> {
        let is_outside = |base: Value| self.chain.home(base).is_none();
        let (base, value) = match (opcode, a.base, b.base) {
            (Opcode::Add, base, None) | (Opcode::Add, None, base) => (base, &a.value + &b.value),
            (Opcode::Sub, base, None) => (base, &a.value - &b.value),
            (Opcode::Sub, Some(to), Some(from)) if from == to => (None, &a.value - &b.value),
            (Opcode::Sub, Some(to), Some(from)) if is_outside(from) && is_outside(to) => {
                (None, &a.value - &b.value + self.parameters.distance(from, to))
            }
            _ => return None,
        };
        Some(Symbolic { base, ..Symbolic::new(value, false, false, &[a, b]) })
    }

    fn address(&mut self, pointer: Value, block: Block) -> Evaluated {
        let mut result = self.pointer(pointer.operands()[0], block)?;
        result.signed &= pointer.has(Flag::NoSignedWrap);
        let (constant, steps) = steps_of(self.chain.graph.function, pointer).ok_or(pointer)?;
        result.value = result.value + constant;
        for (index, bytes) in steps {
            let bits = index.ty().integer_bits().filter(|bits| *bits <= 64).ok_or(pointer)?;
            let index = self.operand(index, block)?;
            let index = if bits < 64 { index.as_signed(bits) } else { index };
            result.value = result.value + index.value * bytes;
            result.signed &= index.signed;
            result.needs.extend(index.needs);
        }
        Ok(result)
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
        let (chain, divisor) = (self.chain, remainder.operands()[1]);
        let (a, b) = match remainder.opcode()? {
            Opcode::SRem => (a.as_signed(bits), b.as_signed(bits)),
            Opcode::URem => (a.as_unsigned(bits), b.as_unsigned(bits)),
            _ => return None,
        };
        let sizes = roots(chain.graph, divisor);
        let goes_round = |(depth, inner): (usize, &Loop)| {
            let step = a.value.stride(&Var::Dim(depth)).and_then(|step| step.as_constant());
            matches!(step, Some(1 | -1)) && sizes.is_subset(&sizes_of(chain.graph, *inner))
        };
        let is_periodic = !sizes.is_empty()
            && b.value.is_parametric()
            && chain.loops(remainder.block()?).iter().enumerate().any(goes_round);
        let past = |periods: i128| &a.value - &b.value * periods;
        let beyond_first = Expr::select(Cond::less(past(2), 0), past(1), past(2));
        let value = Expr::select(Cond::less(past(1), 0), past(0), beyond_first);
        let mut result = Symbolic::new(value, a.signed && b.signed, true, &[&a, &b]);
        result.needs.extend([Cond::at_most(0, past(0)), Cond::less(past(3), 0)]);
        is_periodic.then_some(result)
    }

    fn phi(&mut self, phi: Value, block: Block) -> Evaluated {
        let Some((inner, start, next)) = self.chain.recurrence(phi) else {
            let is_header = |inner: Loop| inner.header() == block;
            let is_opaque = self.chain.graph.function.loop_of(block).is_some_and(is_header);
            return if is_opaque { Err(phi) } else { self.join(phi, block) };
        };
        // What is supposed of one iteration says nothing of the others.
        if !self.picks.is_empty() {
            return Err(phi);
        }
        let depth = self.chain.loops(block).len() - 1;
        let (counter, itself) =
            (Var::Dim(depth), Var::Param(format!("%{}", self.history.len()).into()));
        let start = self.pointer(start, block)?;
        // By induction: suppose that the phi is as exact as its start, and see whether that lasts.
        let mut supposed =
            Symbolic { value: itself.clone().into(), needs: Vec::new(), ..start.clone() };
        let next = loop {
            let mark = self.history.len();
            self.assume(phi, Ok(supposed.clone()));
            let next = self.pointer(next, block);
            for value in self.history.split_off(mark) {
                self.known.remove(&value);
            }
            let next = next?;
            if (next.signed || !supposed.signed) && (next.unsigned || !supposed.unsigned) {
                break next;
            }
            (supposed.signed, supposed.unsigned) =
                (supposed.signed && next.signed, supposed.unsigned && next.unsigned);
        };
        let (step, mut next) = (&next.value - itself.clone(), next);
        let is_running =
            !step.uses(&itself) && self.chain.graph.children(Some(inner)).next().is_some();
        let value = if !step.uses(&itself) && !step.uses(&counter) {
            &start.value + step * counter.clone()
        } else if let Some(sum) = sum_of_steps(&step, &counter).filter(|_| is_running) {
            // So the square fits in 64 bits.
            next.needs.push(Cond::less(counter.clone(), 1 << 31));
            &start.value + sum
        } else if let Some(turns) = alternation(&start.value, &next.value, &itself, depth) {
            turns
        } else {
            // The phi may lag one iteration behind some other counter.
            let lagging = next.value.with(&counter, &(Expr::dim(depth) - 1));
            if lagging.uses(&itself) || lagging.with(&counter, &0.into()) != start.value {
                return Err(phi);
            }
            lagging
        };
        if next.base != start.base {
            return Err(phi);
        }
        // Every earlier step must have been exact. A linear need holds between where it holds.
        let mut needs = Vec::new();
        for need in &next.needs {
            let need = need.map(&mut |side| side.with(&itself, &value));
            let is_linear =
                matches!(&need, Cond::NonNegative(side) if side.stride(&counter).is_some());
            let at = |iteration: i128| need.map(&mut |side| side.with(&counter, &iteration.into()));
            if !need.uses(&counter) || is_linear {
                needs.extend([at(0), need]);
            } else if need == need.map(&mut |side| side.with(&counter, &(Expr::dim(depth) + 2))) {
                needs.extend([at(0), at(1)]);
            } else {
                return Err(phi);
            }
        }
        needs.retain(|need| !need.is_true());
        let next = Symbolic { needs, ..next };
        Ok(Symbolic {
            base: start.base,
            ..Symbolic::new(value, supposed.signed, supposed.unsigned, &[&start, &next])
        })
    }

    /// A value of one bit as a condition, with its needs.
    pub fn condition(&mut self, value: Value, user: Block) -> Evaluated<(Cond, Vec<Cond>)> {
        self.logic_of(value, user).or_else(|culprit| {
            if self.chain.home(value).is_some() && logic(value).is_some() {
                return Err(culprit);
            }
            let bit = self.operand(value, user).map_err(|_| culprit)?.as_signed(1);
            Ok((Cond::less(bit.value, 0), bit.needs))
        })
    }

    /// Whether the comparison is all that decides when some loop ends.
    fn is_bound(&self, comparison: Value) -> bool {
        let chain = self.chain;
        let inner = chain.home(comparison).and_then(|home| chain.loops(home).last());
        inner.is_some_and(|inner| {
            chain.exits(*inner).any(|(from, _)| from.condition() == Some(comparison))
        })
    }

    fn logic_of(&mut self, value: Value, user: Block) -> Evaluated<(Cond, Vec<Cond>)> {
        let may_descend = self.descend();
        let result = logic(value)
            .filter(|_| may_descend)
            .ok_or(value)
            .and_then(|form| self.logic(value, form, user));
        self.recursion -= 1;
        result
    }

    fn logic(&mut self, value: Value, form: Logic, user: Block) -> Evaluated<(Cond, Vec<Cond>)> {
        let mut both = |a, b, join: fn([Cond; 2]) -> Cond| {
            let ((a, mut needs), (b, more)) = (self.condition(a, user)?, self.condition(b, user)?);
            needs.extend(more);
            Ok((join([a, b]), needs.into_iter().unique().collect()))
        };
        match form {
            Logic::And(a, b) => both(a, b, Cond::all),
            Logic::Or(a, b) => both(a, b, Cond::any),
            // A frozen poison bit has one value that every use must agree on, and we would not.
            Logic::Same(_) if self.chain.home(value).is_none() => Err(value),
            Logic::Same(a) => self.condition(a, user),
            Logic::Not(a) => self.condition(a, user).map(|(condition, needs)| (!condition, needs)),
            Logic::Compare(predicate, a, b) => {
                let bits = self.bits_of(a).ok_or(value)?;
                let (a, mut b) = (self.pointer(a, user)?, self.pointer(b, user)?);
                if let (Some(from), Some(to)) = (a.base, b.base)
                    && from != to
                    && self.chain.home(value).is_some()
                {
                    if self.chain.home(from).or(self.chain.home(to)).is_some() {
                        return Err(value);
                    }
                    let value = b.value + self.parameters.distance(from, to);
                    b = Symbolic { base: a.base, value, signed: false, ..b };
                }
                compare(predicate, &a, &b, bits, !self.is_bound(value)).ok_or(value)
            }
        }
    }
}

/// The value of a phi that is back at its start after two steps, as in `current ^= 1`.
fn alternation(start: &Expr, next: &Expr, itself: &Var, depth: usize) -> Option<Expr> {
    let second = next.with(itself, start);
    let gap = (&second - start).as_constant()?;
    (!next.uses(&Var::Dim(depth)) && next.with(itself, &second) == *start)
        .then(|| start + Expr::dim(depth).modulo(2) * gap)
}

/// What a `getelementptr` adds, in bytes: a constant, and each index times its step.
pub(crate) fn steps_of(function: Function, pointer: Value) -> Option<(i128, Vec<(Value, i128)>)> {
    let (mut stepped, mut constant, mut steps) = (pointer.indexed_type()?, 0, Vec::new());
    for (position, index) in pointer.operands()[1..].iter().enumerate() {
        let field = index.as_integer().and_then(|field| u32::try_from(field).ok()).unwrap_or(0);
        if position > 0 {
            let offset = function.offset_of(stepped, field);
            stepped = stepped.member(field)?;
            if let Some(offset) = offset {
                constant += i128::from(offset);
                continue;
            }
        }
        steps.push((*index, function.size_of(stepped)?.into()));
    }
    Some((constant, steps))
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
