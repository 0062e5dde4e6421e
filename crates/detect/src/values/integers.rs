//! LLVM's integer operations on polynomials.
//!
//! A polynomial always equals its value modulo two to the width, so wrapping arithmetic needs no
//! assumption. Where the number itself matters (to extend, compare or divide it), either `nsw` and
//! `nuw` flags have shown that nothing wrapped, or that becomes a *need*, to be checked at run time.

use itertools::Itertools;
use jscop_expr::{Cond, Expr};
use jscop_llvm::{Flag, Opcode, Predicate, Value};

const WRAPPING_BITS: u32 = 8;
const MAX_TERMS: usize = 32;
const MAX_DEGREE: usize = 6;
/// Minima, choices and divisions nest, and isl pays for each with a case.
const MAX_MENTIONS: usize = 128;

#[derive(Clone, Debug)]
pub(crate) struct Symbolic {
    /// For an address, the pointer that `value` is the offset from, in bytes.
    pub base: Option<Value>,
    pub value: Expr,
    /// Whether `value` is the number that the bits mean when read as signed, and as unsigned.
    /// An address is `signed` if its offset is exact and does not take it around the address space.
    pub signed: bool,
    pub unsigned: bool,
    /// All of this is true only where these hold.
    pub needs: Vec<Cond>,
}

impl Symbolic {
    pub fn new(value: Expr, signed: bool, unsigned: bool, operands: &[&Self]) -> Self {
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
            None => {
                self.value = centred(&self.value, beyond - least);
                self.needs
                    .extend([Cond::at_most(least, &self.value), Cond::less(&self.value, beyond)]);
            }
        }
        self
    }

    /// For a type so narrow that it wraps in ordinary use: the number itself, with no need.
    fn wrapped(self, least: i128, bits: u32) -> Self {
        if bits >= WRAPPING_BITS || !self.value.is_quasi_affine() {
            return self.within(least, least + (1 << bits));
        }
        Self { value: (self.value - least).modulo(1 << bits) + least, ..self }
    }

    pub fn as_signed(&self, bits: u32) -> Self {
        if self.signed {
            self.clone()
        } else {
            Self { signed: true, unsigned: false, ..self.clone() }.wrapped(-1 << (bits - 1), bits)
        }
    }

    pub fn as_unsigned(&self, bits: u32) -> Self {
        if self.unsigned {
            self.clone()
        } else {
            Self { signed: false, unsigned: true, ..self.clone() }.wrapped(0, bits)
        }
    }

    pub fn is_small(&self) -> bool {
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

/// The same modulo `period`, with each coefficient as near to zero as can be: LLVM writes `n - 1`
/// as `n + 4294967295` where only 32 bits count.
fn centred(value: &Expr, period: i128) -> Expr {
    let nearest = |factor: i128| (factor + period / 2).rem_euclid(period) - period / 2;
    let is_far = |factor: i128| period > 1 << 16 && factor.abs() > period / 4 * 3;
    let term = |(atoms, factor): (&Vec<_>, i128)| {
        (atoms.clone(), if is_far(factor) { nearest(factor) } else { factor })
    };
    value.terms().map(term).collect()
}

/// `then` where the condition holds, and `otherwise` elsewhere.
pub(crate) fn choose(
    holds: Cond,
    needs: Vec<Cond>,
    then: &Symbolic,
    otherwise: &Symbolic,
) -> Option<Symbolic> {
    // LLVM leaves such choices after a loop that may be empty: `i * n` where `j` is zero, and else
    // `i * n + j`.
    let is_same_where = |condition: &Cond| {
        let Some(zero) = equality(condition) else { return false };
        (&then.value - &otherwise.value).divide_exactly(&zero).is_some()
    };
    let value = if is_same_where(&holds) {
        otherwise.value.clone()
    } else if is_same_where(&!holds.clone()) {
        then.value.clone()
    } else {
        // The common part stays outside, where strides can be read from it.
        let shared = then
            .value
            .filter(|atoms, factor| otherwise.value.terms().any(|term| term == (atoms, factor)));
        let (a, b) = (&then.value - &shared, &otherwise.value - &shared);
        let unit = a.terms().chain(b.terms()).map(|(_, factor)| factor.trailing_zeros()).min();
        let unit = Expr::from(1 << unit.unwrap_or(0));
        shared + Expr::select(holds.clone(), a.divide(&unit).0, b.divide(&unit).0) * unit
    };
    let (signed, unsigned) = (then.signed && otherwise.signed, then.unsigned && otherwise.unsigned);
    let mut chosen = Symbolic::new(value, signed, unsigned, &[]);
    let only_unless = |escape: &Cond, need: &Cond| {
        let weaker = Cond::any([escape.clone(), need.clone()]);
        if weaker.is_quasi_affine() { weaker } else { need.clone() }
    };
    let fails = !holds.clone();
    for (own, other, escape) in [(then, otherwise, &fails), (otherwise, then, &holds)] {
        let weakened = own.needs.iter().map(|need| {
            if other.needs.contains(need) { need.clone() } else { only_unless(escape, need) }
        });
        chosen.needs.extend(weakened);
    }
    chosen.needs = chosen.needs.into_iter().chain(needs).unique().collect();
    (then.base == otherwise.base).then_some(Symbolic { base: then.base, ..chosen })
}

/// What the condition says is zero.
pub(crate) fn equality(condition: &Cond) -> Option<Expr> {
    match condition.conjuncts() {
        [Cond::Zero(value)] => Some(value.clone()),
        [Cond::NonNegative(a), Cond::NonNegative(b)] if (a + b).is_zero() => Some(a.clone()),
        _ => None,
    }
}

pub(crate) fn convert(instruction: Value, opcode: Opcode, operand: &Symbolic) -> Symbolic {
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

pub(crate) fn intrinsic(name: &str, a: &Symbolic, b: &Symbolic, bits: u32) -> Option<Symbolic> {
    let (is_signed, pick): (_, fn(Expr, Expr) -> Expr) = match name {
        "llvm.abs" => {
            let a = a.as_signed(bits);
            // The magnitude of the least integer is only right when read as unsigned.
            return Some(Symbolic::new(
                a.value.clone().maximum(-a.value.clone()),
                false,
                true,
                &[&a],
            ));
        }
        "llvm.usub.sat" => (false, |a, b| (a - b).maximum(0.into())),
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

pub(crate) fn arithmetic(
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
    // The operand may be a constant only modulo the width, so it is read anew.
    let constant = b.value.as_constant().and_then(|_| b.as_signed(bits).value.as_constant());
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
        (And, _) => mask(a, constant?, bits),
        // These follow from the bits that both operands have.
        (Or | Xor, _) => {
            let both = mask(a, constant.filter(|mask| *mask > 0)?, bits)?;
            let twice = if opcode == Xor { 2 } else { 1 };
            let value = &a.value + &b.value - &both.value * twice;
            Some(Symbolic::new(value, a.signed, a.unsigned, &[&both]))
        }
        (LShr | UDiv, Some(divisor)) => {
            exact(a.as_unsigned(bits), &|value| value.floor_div(divisor))
        }
        (URem, Some(divisor)) => exact(a.as_unsigned(bits), &|value| value.modulo(divisor)),
        (AShr, Some(divisor)) => exact(a.as_signed(bits), &|value| value.floor_div(divisor)),
        (SDiv, None) if constant? < -1 => {
            let operand = a.as_signed(bits);
            Some(Symbolic::new(-towards_zero(&operand.value, -constant?), true, false, &[&operand]))
        }
        (SDiv, Some(divisor)) => exact(a.as_signed(bits), &|value| towards_zero(value, divisor)),
        (SRem, _) => {
            let divisor = constant.map(i128::abs).filter(|divisor| *divisor > 0)?;
            exact(a.as_signed(bits), &|value| value - towards_zero(value, divisor) * divisor)
        }
        _ => None,
    }
}

/// `constant` is read as signed.
fn mask(operand: &Symbolic, constant: i128, bits: u32) -> Option<Symbolic> {
    let known_zeros =
        operand.value.terms().map(|(_, factor)| factor.trailing_zeros()).min().unwrap_or(0).min(31);
    let ones = constant | ((1 << known_zeros) - 1);
    // The mask is one run of ones: those from `low` up to `high`, or to the top.
    let low = ones & -ones;
    let high = ones + low;
    let cleared = |value: &Expr| value.floor_div(low) * low;
    if constant == 0 || (high != 0 && (high < 0 || high.count_ones() != 1)) {
        None
    } else if high == 0 {
        Some(Symbolic { value: cleared(&operand.value), ..operand.clone() })
    } else if high >= 1 << 28 && bits > 31 {
        // This is how LLVM writes a truncation followed by an extension, and rounds a size down.
        let exact = Symbolic { signed: true, unsigned: true, ..operand.clone() }.within(0, high);
        Some(Symbolic { value: cleared(&exact.value), ..exact })
    } else {
        let value = cleared(&operand.value) - operand.value.floor_div(high) * high;
        Some(Symbolic::new(value, true, true, &[operand]))
    }
}

/// `(operand << left) >> right` with the sign kept, which is how LLVM extends the low bits.
pub(crate) fn shift_pair(operand: &Symbolic, left: u32, right: u32, bits: u32) -> Symbolic {
    let low = Symbolic { signed: false, ..operand.clone() }.as_signed(bits - left);
    let value =
        (&low.value * (1 << left.saturating_sub(right))).floor_div(1 << right.saturating_sub(left));
    Symbolic { value, ..low }
}

/// With `may_be_range`, an unsigned comparison is read as a test of both ends of a range, where
/// the counters' side of it can be negative.
pub(crate) fn compare(
    predicate: Predicate,
    a: &Symbolic,
    b: &Symbolic,
    bits: u32,
    may_be_range: bool,
) -> Option<(Cond, Vec<Cond>)> {
    use Predicate::*;
    if a.base != b.base {
        return None;
    }
    let predicate = match (predicate, a.base) {
        (_, None) | (EQ | NE, _) => predicate,
        _ if !(a.signed && b.signed) => return None,
        // Addresses that do not wrap are in the order of their offsets.
        (ULT, _) => SLT,
        (ULE, _) => SLE,
        (UGT, _) => SGT,
        (UGE, _) => SGE,
        _ => return None,
    };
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
    let firmness =
        |side: &Symbolic| (side.value.is_parametric(), side.value.as_constant().is_some());
    if firmness(a) > firmness(b) {
        let mirrors = [(ULT, UGT), (ULE, UGE), (UGT, ULT), (UGE, ULE)];
        if let Some((_, mirrored)) = mirrors.into_iter().find(|(own, _)| *own == predicate) {
            return compare(mirrored, b, a, bits, may_be_range);
        }
    }
    // LLVM tests `0 <= a && a < limit` with one unsigned comparison.
    let has_limit = match b.value.as_constant() {
        Some(limit) => (0..1 << (bits - 1)).contains(&limit),
        None => may_be_range && !a.value.is_parametric() && (b.value.is_parametric() || b.unsigned),
    };
    let is_range_test = !a.unsigned && has_limit;
    let is_unsigned = matches!(predicate, ULT | ULE | UGT | UGE);
    let [a, mut b] = [a, b].map(|side| {
        if is_unsigned && !is_range_test { side.as_unsigned(bits) } else { side.as_signed(bits) }
    });
    let below = if matches!(predicate, SLT | ULT | SGE | UGE) {
        Cond::less(&a.value, &b.value)
    } else {
        Cond::at_most(&a.value, &b.value)
    };
    let below = if is_unsigned && is_range_test {
        b.needs.extend(Some(Cond::at_most(0, &b.value)).filter(|need| !need.is_true()));
        Cond::all([Cond::at_most(0, &a.value), below])
    } else {
        below
    };
    Some((
        if matches!(predicate, SLT | SLE | ULT | ULE) { below } else { !below },
        [a.needs, b.needs].concat(),
    ))
}
