//! Integers, addresses and conditions as polynomials of the parameters and the iteration numbers.
//!
//! A polynomial always equals its value modulo two to the width, so wrapping arithmetic needs no
//! assumption. Where the number itself matters (to extend, compare or divide it), either `nsw` and
//! `nuw` flags have shown that nothing wrapped, or that becomes a *need*, to be checked at run time.

use std::collections::HashMap;

use itertools::Itertools;
use jscop_expr::{Cond, Expr, Var};
use jscop_llvm::{Block, Flag, Opcode, Predicate, Value};

use crate::chains::Chain;
use crate::parameters::Parameters;

const MAX_TERMS: usize = 32;
const MAX_DEGREE: usize = 6;
const MAX_RECURSION: usize = 200;
/// Minima, choices and divisions nest, and isl pays for each with a case.
const MAX_MENTIONS: usize = 128;
/// Conditions and recurrences are read anew at each use, which shared operands make exponential.
const MAX_STEPS: usize = 20_000;

#[derive(Clone, Debug)]
pub(crate) struct Symbolic {
    /// For an address, the pointer that `value` is the offset from, in bytes.
    pub base: Option<Value>,
    pub value: Expr,
    /// Whether `value` is the number that the bits mean when read as signed, and as unsigned.
    signed: bool,
    unsigned: bool,
    /// All of this is true only where these hold.
    pub needs: Vec<Cond>,
}

/// The instruction that could not be read.
pub(crate) type Evaluated<T = Symbolic> = Result<T, Value>;

impl Symbolic {
    fn new(value: Expr, signed: bool, unsigned: bool, operands: &[&Self]) -> Self {
        let mut needs = Vec::new();
        for need in operands.iter().flat_map(|operand| &operand.needs) {
            if !needs.contains(need) {
                needs.push(need.clone());
            }
        }
        Self { base: None, value, signed, unsigned, needs }
    }

    fn within(mut self, least: i128, beyond: i128) -> Self {
        match self.value.as_constant() {
            Some(constant) => {
                self.value = (least + (constant - least).rem_euclid(beyond - least)).into()
            }
            None => self
                .needs
                .extend([Cond::at_most(least, &self.value), Cond::less(&self.value, beyond)]),
        }
        self
    }

    fn as_signed(&self, bits: u32) -> Self {
        if self.signed {
            self.clone()
        } else {
            Self { signed: true, unsigned: false, ..self.clone() }
                .within(-1 << (bits - 1), 1 << (bits - 1))
        }
    }

    fn as_unsigned(&self, bits: u32) -> Self {
        if self.unsigned {
            self.clone()
        } else {
            Self { signed: false, unsigned: true, ..self.clone() }.within(0, 1 << bits)
        }
    }

    fn is_small(&self) -> bool {
        let mut mentions = 0;
        let is_deep = self.value.mentions(&mut |_| {
            mentions += 1;
            mentions > MAX_MENTIONS
        });
        !is_deep
            && self.value.degree() <= MAX_DEGREE
            && self.value.terms().count().max(self.needs.len()) <= MAX_TERMS
            && self.value.terms().all(|(_, coefficient)| coefficient.abs() < 1 << 56)
    }
}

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

    /// The value as an instruction in `user` sees it: the counters of loops that have ended are gone.
    pub fn operand(&mut self, value: Value, user: Block) -> Evaluated {
        let value = self.chain.representative(value);
        let result = match self.known.get(&value) {
            Some(known) => known.clone(),
            None => self.remember(value),
        }?;
        let home = self.chain.home(value).map_or(&[][..], |block| self.chain.loops(block));
        let shared = home.iter().zip(self.chain.loops(user)).take_while(|(a, b)| a == b).count();
        let mut has_ended =
            |variable: &Var| matches!(variable, Var::Dim(depth) if *depth >= shared);
        if result.value.mentions(&mut has_ended)
            || result.needs.iter().any(|need| need.mentions(&mut has_ended))
        {
            return Err(value);
        }
        Ok(result)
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
        if self.chain.home(value).is_some() {
            None
        } else if value.ty().is_pointer() {
            Some(Symbolic { base: Some(value), ..Symbolic::new(0.into(), false, false, &[]) })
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
        let mut result = self.operand(operands[0], block)?;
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
            result.needs.extend(index.needs);
        }
        Ok(result)
    }

    fn phi(&mut self, phi: Value, block: Block) -> Evaluated {
        let Some((_, start, next)) = self.chain.recurrence(phi) else {
            let [(_, only)] = self.chain.incoming(phi)[..] else { return Err(phi) };
            return self.operand(only, block);
        };
        let depth = self.chain.loops(block).len() - 1;
        let (counter, itself) =
            (Var::Dim(depth), Var::Param(format!("%{}", self.history.len()).into()));
        let start = self.operand(start, block)?;
        // By induction: suppose that the phi is as exact as its start, and see whether that lasts.
        let mut supposed =
            Symbolic { value: itself.clone().into(), needs: Vec::new(), ..start.clone() };
        let next = loop {
            let mark = self.history.len();
            self.assume(phi, Ok(supposed.clone()));
            let next = self.operand(next, block);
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
        if next.base != start.base
            || next.needs.iter().any(|need| need.uses(&itself) || need.uses(&counter))
        {
            return Err(phi);
        }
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
                compare(predicate, &self.operand(a, user)?, &self.operand(b, user)?, bits)
                    .ok_or(value)
            }
        }
    }
}

fn convert(instruction: Value, opcode: Opcode, operand: &Symbolic) -> Symbolic {
    let bits = instruction.operands()[0].ty().integer_bits().unwrap_or(64);
    let flagged = |signed, unsigned, operand: Symbolic| Symbolic { signed, unsigned, ..operand };
    match opcode {
        Opcode::SExt => flagged(true, operand.signed && operand.unsigned, operand.as_signed(bits)),
        Opcode::ZExt if operand.signed && instruction.has(Flag::NonNegative) => {
            flagged(true, true, operand.clone())
        }
        Opcode::ZExt => flagged(true, true, operand.as_unsigned(bits)),
        Opcode::Trunc => flagged(
            operand.signed && instruction.has(Flag::NoSignedWrap),
            (operand.signed || operand.unsigned) && instruction.has(Flag::NoUnsignedWrap),
            operand.clone(),
        ),
        // Freezing makes an overflow harmless, so the flags before it prove nothing.
        _ => flagged(false, false, operand.clone()),
    }
}

fn extreme(intrinsic: &str, a: &Symbolic, b: &Symbolic, bits: u32) -> Option<Symbolic> {
    let (is_signed, pick): (_, fn(Expr, Expr) -> Expr) = match intrinsic {
        "llvm.smin" => (true, Expr::minimum),
        "llvm.smax" => (true, Expr::maximum),
        "llvm.umin" => (false, Expr::minimum),
        "llvm.umax" => (false, Expr::maximum),
        _ => return None,
    };
    let [a, b] = [a, b]
        .map(|operand| if is_signed { operand.as_signed(bits) } else { operand.as_unsigned(bits) });
    (a.is_small() && b.is_small()).then(|| {
        Symbolic::new(
            pick(a.value.clone(), b.value.clone()),
            a.signed && b.signed,
            a.unsigned && b.unsigned,
            &[&a, &b],
        )
    })
}

fn arithmetic(
    instruction: Value,
    opcode: Opcode,
    a: &Symbolic,
    b: &Symbolic,
    bits: u32,
) -> Option<Symbolic> {
    use Opcode::*;
    let is_disjoint = instruction.has(Flag::Disjoint);
    let ring = |value: Expr| {
        let signed = a.signed && b.signed && (is_disjoint || instruction.has(Flag::NoSignedWrap));
        let unsigned =
            a.unsigned && b.unsigned && (is_disjoint || instruction.has(Flag::NoUnsignedWrap));
        Some(Symbolic::new(value, signed, unsigned, &[a, b]))
    };
    let constant = b.value.as_constant();
    let power = constant
        .filter(|shift| (0..i128::from(bits).min(56)).contains(shift))
        .map(|shift| 1 << shift);
    let divisor =
        if matches!(opcode, LShr | AShr) { power } else { constant.filter(|divisor| *divisor > 0) };
    let exact = |operand: Symbolic, value: &dyn Fn(&Expr) -> Expr| {
        Some(Symbolic { value: value(&operand.value), ..operand })
    };
    let towards_zero = |value: &Expr, divisor| {
        Expr::select(
            Cond::at_most(0, value),
            value.floor_div(divisor),
            -(-value.clone()).floor_div(divisor),
        )
    };
    match (opcode, divisor) {
        (Add, _) => ring(&a.value + &b.value),
        (Or, _) if is_disjoint => ring(&a.value + &b.value),
        (Sub, _) => ring(&a.value - &b.value),
        (Mul, _) => ring(&a.value * &b.value),
        (Shl, _) => ring(&a.value * power?),
        (Xor, _) if constant == Some(-1) => {
            Some(Symbolic::new(-a.value.clone() - 1, a.signed, false, &[a]))
        }
        (And, _) => mask(a, constant?),
        (LShr | UDiv, Some(divisor)) => {
            exact(a.as_unsigned(bits), &|value| value.floor_div(divisor))
        }
        (URem, Some(divisor)) => exact(a.as_unsigned(bits), &|value| value.modulo(divisor)),
        (AShr, Some(divisor)) => exact(a.as_signed(bits), &|value| value.floor_div(divisor)),
        (SDiv, Some(divisor)) => exact(a.as_signed(bits), &|value| towards_zero(value, divisor)),
        (SRem, Some(divisor)) => {
            exact(a.as_signed(bits), &|value| value - towards_zero(value, divisor) * divisor)
        }
        _ => None,
    }
}

fn mask(operand: &Symbolic, mask: i128) -> Option<Symbolic> {
    let is_power = |value: i128| value > 0 && value.count_ones() == 1;
    let known_zeros =
        operand.value.terms().map(|(_, factor)| factor.trailing_zeros()).min().unwrap_or(0).min(31);
    if mask | ((1 << known_zeros) - 1) == u32::MAX.into() {
        // This is how LLVM writes a truncation followed by an extension.
        Some(Symbolic { signed: true, unsigned: true, ..operand.clone() }.within(0, 1 << 32))
    } else if is_power(mask + 1) {
        Some(Symbolic::new(operand.value.modulo(mask + 1), true, true, &[operand]))
    } else {
        is_power(-mask)
            .then(|| Symbolic { value: operand.value.floor_div(-mask) * -mask, ..operand.clone() })
    }
}

fn compare(
    predicate: Predicate,
    a: &Symbolic,
    b: &Symbolic,
    bits: u32,
) -> Option<(Cond, Vec<Cond>)> {
    use Predicate::*;
    if a.base != b.base || (a.base.is_some() && !matches!(predicate, EQ | NE)) {
        return None;
    }
    if matches!(predicate, EQ | NE) {
        let difference = Symbolic::new(&a.value - &b.value, false, false, &[a, b]);
        let is_exact = (a.signed && b.signed) || (a.unsigned && b.unsigned);
        let difference = match difference.value.as_constant() {
            Some(_) => difference.within(0, 1 << bits),
            None if is_exact => difference,
            None => difference.within(1 - (1 << bits), 1 << bits),
        };
        let equal = Cond::zero(difference.value);
        return Some((if predicate == EQ { equal } else { !equal }, difference.needs));
    }
    // LLVM tests `0 <= a && a < limit` with one unsigned comparison.
    let is_range_test = !a.unsigned
        && b.value.as_constant().is_some_and(|limit| (0..1 << (bits - 1)).contains(&limit));
    let is_unsigned = matches!(predicate, ULT | ULE | UGT | UGE);
    let [a, b] = [a, b].map(|side| {
        if is_unsigned && !is_range_test { side.as_unsigned(bits) } else { side.as_signed(bits) }
    });
    let below = if matches!(predicate, SLT | ULT | SGE | UGE) {
        Cond::less(&a.value, &b.value)
    } else {
        Cond::at_most(&a.value, &b.value)
    };
    let below = if is_unsigned && is_range_test {
        Cond::all([Cond::at_most(0, &a.value), below])
    } else {
        below
    };
    Some((
        if matches!(predicate, SLT | SLE | ULT | ULE) { below } else { !below },
        [a.needs, b.needs].concat(),
    ))
}
