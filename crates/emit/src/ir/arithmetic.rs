//! Expressions and conditions as integer instructions.

use std::collections::BTreeMap;

use itertools::Itertools;
use jscop_expr::{Atom, Cond, Expr, Monomial, Var};
use jscop_llvm::{Architecture, Builder, Opcode, Predicate, Type, Value};

/// Computes in one integer type, modulo its width. What depends on the lane is a vector.
#[derive(Clone)]
pub(crate) struct Arithmetic<'a> {
    pub builder: &'a Builder,
    pub integer: Type,
    pub lanes: u32,
    pub variables: BTreeMap<Var, Value>,
}

impl<'a> Arithmetic<'a> {
    /// The type is that of the variables, or 64 bits wide if there are none.
    pub fn new(builder: &'a Builder, variables: BTreeMap<Var, Value>) -> Self {
        let integer =
            variables.values().next().map_or(builder.function().integer(64), |value| value.ty());
        Self { builder, integer, lanes: 1, variables }
    }

    /// Both as vectors if either is one.
    fn alike(&self, a: Value, b: Value) -> (Value, Value) {
        let lanes = if a.ty().is_vector() || b.ty().is_vector() { self.lanes } else { 1 };
        (self.builder.splat(a, lanes), self.builder.splat(b, lanes))
    }

    fn binary(&self, opcode: Opcode, a: Value, b: Value) -> Value {
        let (a, b) = self.alike(a, b);
        let is_wide = opcode == Opcode::Mul && a.ty().integer_bits() > Some(64);
        if is_wide && self.builder.function().architecture() == Architecture::WebAssembly {
            return self.long_product(a, b);
        }
        self.builder.binary(opcode, a, b)
    }

    /// Multiplies digit by digit, since WebAssembly would call a library for it.
    fn long_product(&self, a: Value, b: Value) -> Value {
        const DIGIT_BITS: u32 = 32;
        let (builder, wide) = (self.builder, a.ty());
        let [narrow, double] = [1, 2].map(|digits| builder.function().integer(digits * DIGIT_BITS));
        let shift = |opcode, value, digits: u32| {
            builder.binary(opcode, value, wide.constant((digits * DIGIT_BITS).into()))
        };
        let digit = |value, place| {
            let low = builder.resize(shift(Opcode::LShr, value, place), narrow);
            builder.cast(Opcode::ZExt, low, double)
        };
        let count = wide.integer_bits().unwrap_or_default() / DIGIT_BITS;
        let places = (0..count).flat_map(|own| (0..count - own).map(move |other| (own, other)));
        places.fold(wide.zero(), |sum, (own, other)| {
            let product = builder.binary(Opcode::Mul, digit(a, own), digit(b, other));
            let product = builder.cast(Opcode::ZExt, product, wide);
            builder.binary(Opcode::Add, sum, shift(Opcode::Shl, product, own + other))
        })
    }

    pub fn compare(&self, predicate: Predicate, a: Value, b: Value) -> Value {
        let (a, b) = self.alike(a, b);
        self.builder.compare(predicate, a, b)
    }

    /// An intrinsic with two operands of the result's type.
    pub fn apply(&self, intrinsic: &'static str, a: Value, b: Value) -> Value {
        let (a, b) = self.alike(a, b);
        self.builder.intrinsic(intrinsic, a.ty(), &[a, b])
    }

    pub fn saturating_product(&self, a: Value, b: Value) -> Value {
        let scale = self.builder.function().integer(32).zero();
        self.builder.intrinsic("llvm.smul.fix.sat", a.ty(), &[a, b, scale])
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        let (then, otherwise) = self.alike(self.alike(then, condition).0, otherwise);
        self.builder.select(condition, then, otherwise)
    }

    /// The lanes in both masks, where `None` has all. `then` may be poison outside `first`.
    pub fn both(&self, first: Option<Value>, then: Option<Value>) -> Option<Value> {
        let (Some(first), Some(then)) = (first, then) else { return first.or(then) };
        Some(self.select(first, then, then.ty().zero()))
    }

    /// With a bit for each lane, even if all are the same.
    pub fn lane_mask(&self, mask: Option<Value>) -> Value {
        self.builder
            .splat(mask.unwrap_or(self.builder.function().integer(1).constant(1)), self.lanes)
    }

    /// Terms of outer loops are added first, so that partial sums can leave the inner ones.
    pub fn value(&self, expression: &Expr) -> Value {
        let innermost = |(atoms, _): &(&Monomial, i128)| {
            let moving = Expr::product(atoms)
                .variables()
                .into_iter()
                .filter(|variable| !matches!(variable, Var::Param(_)))
                .max();
            (matches!(moving, Some(Var::Lane)), atoms.is_empty(), moving)
        };
        let product = |(atoms, coefficient): (&Monomial, i128)| {
            let scale =
                (coefficient != 1 || atoms.is_empty()).then(|| self.integer.constant(coefficient));
            let factors = scale.into_iter().chain(atoms.iter().rev().map(|atom| self.atom(atom)));
            factors.reduce(|a, b| self.binary(Opcode::Mul, a, b)).expect("a term has a factor")
        };
        let terms = expression.terms().sorted_by_cached_key(innermost).map(product);
        terms.reduce(|a, b| self.binary(Opcode::Add, a, b)).unwrap_or(self.integer.zero())
    }

    fn atom(&self, atom: &Atom) -> Value {
        let extreme = |name, a, b| self.apply(name, self.value(a), self.value(b));
        match atom {
            Atom::Var(Var::Lane) if self.lanes == 1 => self.integer.zero(),
            Atom::Var(Var::Lane) => self.integer.constants(0..self.lanes.into()),
            Atom::Var(variable) => self.variables[variable],
            Atom::Min(a, b) => extreme("llvm.smin", a, b),
            Atom::Max(a, b) => extreme("llvm.smax", a, b),
            Atom::Select(condition, a, b) => {
                self.select(self.condition(condition), self.value(a), self.value(b))
            }
            Atom::FloorDiv(dividend, divisor) => self.floor_div(self.value(dividend), *divisor),
        }
    }

    fn floor_div(&self, dividend: Value, divisor: i128) -> Value {
        let constant = |value| self.integer.constant(value);
        if divisor.count_ones() == 1 {
            return self.binary(Opcode::AShr, dividend, constant(divisor.trailing_zeros().into()));
        }
        let is_negative = self.compare(Predicate::SLT, dividend, constant(0));
        let lowered = self.select(
            is_negative,
            self.binary(Opcode::Sub, dividend, constant(divisor - 1)),
            dividend,
        );
        self.binary(Opcode::SDiv, lowered, constant(divisor))
    }

    pub fn condition(&self, condition: &Cond) -> Value {
        let join = |parts: &[Cond], opcode, empty| {
            let values = parts
                .iter()
                .sorted_by_key(|part| part.uses(&Var::Lane))
                .map(|part| self.condition(part));
            values
                .reduce(|a, b| self.binary(opcode, a, b))
                .unwrap_or(self.builder.function().integer(1).constant(empty))
        };
        match condition {
            Cond::NonNegative(value) => self.lane_bound(value).unwrap_or_else(|| {
                self.compare(Predicate::SGE, self.value(value), self.integer.zero())
            }),
            Cond::Zero(value) => {
                self.compare(Predicate::EQ, self.value(value), self.integer.zero())
            }
            Cond::All(parts) => join(parts, Opcode::And, 1),
            Cond::Any(parts) => join(parts, Opcode::Or, 0),
        }
    }

    /// `lane <= bound` or `lane >= bound`, compared in 32 bits, which takes half the registers.
    fn lane_bound(&self, value: &Expr) -> Option<Value> {
        let step =
            value.constant_stride(&Var::Lane).filter(|step| step.abs() == 1 && self.lanes > 1)?;
        let bound = (value.with(&Var::Lane, &0.into()) * -step)
            .maximum((-1).into())
            .minimum(i128::from(self.lanes).into());
        let narrow = self.builder.function().integer(32);
        let predicate = if step == 1 { Predicate::SGE } else { Predicate::SLE };
        Some(self.compare(
            predicate,
            narrow.constants(0..self.lanes.into()),
            self.builder.resize(self.value(&bound), narrow),
        ))
    }

    pub fn in_any_lane(&self, mask: Value) -> Value {
        let bits = self.builder.function().integer(mask.ty().lanes().1);
        self.builder.compare(
            Predicate::NE,
            self.builder.cast(Opcode::BitCast, mask, bits),
            bits.zero(),
        )
    }

    /// `None` if the guard always holds.
    pub fn mask(&self, guard: &Cond) -> Option<Value> {
        (!guard.is_true()).then(|| self.condition(guard))
    }
}
