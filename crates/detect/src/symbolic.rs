//! Integers, addresses and conditions as polynomials of the parameters and the iteration numbers.

use std::collections::HashMap;

use itertools::Itertools;
use jscop_expr::{Cond, Expr, Var};
use jscop_llvm::{Block, Flag, Loop, Opcode, Predicate, Value};

use crate::chains::Chain;
use crate::integers::{Symbolic, arithmetic, compare, convert, extreme};
use crate::parameters::Parameters;

const MAX_RECURSION: usize = 200;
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
    chain: &'a Chain<'a>,
    pub parameters: Parameters,
    known: HashMap<Value, Evaluated>,
    /// The keys of `known` in the order of their insertion.
    history: Vec<Value>,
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
        result.base.filter(|base| self.chain.home(*base).is_some()).map_or(Ok(result), Err)
    }

    /// As `operand`, but the base of an address may be a load or a phi of the chain.
    pub fn pointer(&mut self, value: Value, user: Block) -> Evaluated {
        let value = self.chain.representative(value);
        let result = match self.known.get(&value) {
            Some(known) => known.clone(),
            None => self.remember(value),
        }?;
        self.seen_from(user, value, result)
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

    /// The iteration that ends the loop, provided that this is not negative. What the loop's test
    /// needs is left out: the loop's own domain sees to that.
    fn last_iteration(&mut self, inner: Loop, counter: &Var) -> Option<Expr> {
        let latch = self.chain.entry_and_latch(inner).1;
        let (holds, _) = self.condition(latch.condition()?, latch).ok()?;
        let goes_on = if latch.successors()[0] == inner.header() { holds } else { !holds };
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

    fn structure(&mut self, value: Value) -> Evaluated {
        if let Some(constant) = value.as_integer() {
            return Ok(Symbolic::new(constant.into(), true, constant >= 0, &[]));
        }
        let block = value.block().unwrap_or(self.chain.entry.0);
        if value.indexed_type().is_some() && value.ty().is_pointer() {
            return self.address(value, block);
        }
        let opcode = value.opcode().ok_or(value)?;
        if opcode == Opcode::Phi {
            return self.phi(value, block);
        }
        let bits = value.ty().integer_bits().filter(|bits| *bits <= 64).ok_or(value)?;
        let operands = value.operands();
        let mut integer = |position: usize| {
            let operand = operands
                .get(position)
                .filter(|operand| operand.ty().integer_bits().is_some())
                .ok_or(value)?;
            self.operand(*operand, block)
        };
        match opcode {
            Opcode::SExt | Opcode::ZExt | Opcode::Trunc | Opcode::Freeze => {
                Ok(convert(value, opcode, &integer(0)?))
            }
            Opcode::Select => {
                let (then, otherwise) = (integer(1)?, integer(2)?);
                let (condition, needs) = self.condition(operands[0], block)?;
                let chosen = Expr::select(condition, then.value.clone(), otherwise.value.clone());
                let mut result = Symbolic::new(
                    chosen,
                    then.signed && otherwise.signed,
                    then.unsigned && otherwise.unsigned,
                    &[&then, &otherwise],
                );
                result.needs.extend(needs);
                Ok(result)
            }
            Opcode::Call => {
                extreme(&value.callee().ok_or(value)?, &integer(0)?, &integer(1)?, bits)
                    .ok_or(value)
            }
            Opcode::Load => Err(value),
            _ => arithmetic(value, opcode, &integer(0)?, &integer(1)?, bits).ok_or(value),
        }
    }

    fn address(&mut self, pointer: Value, block: Block) -> Evaluated {
        let (function, operands) = (self.chain.graph.function, pointer.operands());
        let mut result = self.pointer(operands[0], block)?;
        result.signed &= pointer.has(Flag::NoSignedWrap);
        let mut stepped = pointer.indexed_type().ok_or(pointer)?;
        for (position, index) in operands[1..].iter().enumerate() {
            let field = index.as_integer().and_then(|field| u32::try_from(field).ok()).unwrap_or(0);
            if position > 0 {
                let offset = function.offset_of(stepped, field);
                stepped = stepped.member(field).ok_or(pointer)?;
                if let Some(offset) = offset {
                    result.value = result.value + i128::from(offset);
                    continue;
                }
            }
            let bits = index.ty().integer_bits().filter(|bits| *bits <= 64).ok_or(pointer)?;
            let index = self.operand(*index, block)?;
            let index = if bits < 64 { index.as_signed(bits) } else { index };
            result.value =
                result.value + index.value * i128::from(function.size_of(stepped).ok_or(pointer)?);
            result.signed &= index.signed;
            result.needs.extend(index.needs);
        }
        Ok(result)
    }

    /// `usual`, if the phi's other value is the same wherever its edge is taken. LLVM leaves such
    /// phis after a loop that may be empty: `i * n` where `j` is zero, and else `i * n + j`.
    fn unless_skipped(
        &mut self,
        phi: Value,
        block: Block,
        (from, special): (Block, Value),
        usual: Value,
    ) -> Evaluated {
        let (holds, needs) = self.condition(from.condition().ok_or(phi)?, block)?;
        let [then, otherwise] = from.successors()[..] else { return Err(phi) };
        let Cond::Zero(zero) = (if then == block { holds } else { !holds }) else {
            return Err(phi);
        };
        let (special, mut usual) = (self.pointer(special, block)?, self.pointer(usual, block)?);
        if then == otherwise
            || special.base != usual.base
            || (&usual.value - &special.value).divide_exactly(&zero).is_none()
        {
            return Err(phi);
        }
        (usual.signed, usual.unsigned) =
            (usual.signed && special.signed, usual.unsigned && special.unsigned);
        usual.needs.extend(needs.into_iter().chain(special.needs));
        Ok(usual)
    }

    fn phi(&mut self, phi: Value, block: Block) -> Evaluated {
        let Some((_, start, next)) = self.chain.recurrence(phi) else {
            return match self.chain.incoming(phi)[..] {
                [(_, only)] => self.pointer(only, block),
                [a, b] => self
                    .unless_skipped(phi, block, a, b.1)
                    .or_else(|_| self.unless_skipped(phi, block, b, a.1)),
                _ => Err(phi),
            };
        };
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
        let step = &next.value - itself.clone();
        let value = if !step.uses(&itself) && !step.uses(&counter) {
            &start.value + step * counter.clone()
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
            if need.uses(&counter) && !is_linear {
                return Err(phi);
            }
            needs.extend([need.map(&mut |side| side.with(&counter, &0.into())), need]);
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
        let may_descend = self.descend();
        let result = logic(value)
            .filter(|_| may_descend)
            .ok_or(value)
            .and_then(|form| self.logic(value, form, user));
        self.recursion -= 1;
        result.or_else(|culprit| {
            let bit = self.operand(value, user).map_err(|_| culprit)?.as_signed(1);
            Ok((Cond::less(bit.value, 0), bit.needs))
        })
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
                let bits = a.ty().integer_bits().unwrap_or(64);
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
                compare(predicate, &a, &b, bits).ok_or(value)
            }
        }
    }
}
