//! Polynomials in normal form, over variables and a few operations that do not distribute.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Add, Mul, Neg, Sub};
use std::sync::Arc;

use crate::Cond;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Var {
    /// The counter of the loop at this depth, or the set dimension at this position.
    Dim(usize),
    /// The position within a vector.
    Lane,
    Param(Arc<str>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    Var(Var),
    /// The divisor is at least 2.
    FloorDiv(Expr, i128),
    Min(Expr, Expr),
    Max(Expr, Expr),
    Select(Cond, Expr, Expr),
}

/// A sorted product. The empty one is 1.
pub type Monomial = Vec<Atom>;

/// A sum of monomials with coefficients that are not zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expr(BTreeMap<Monomial, i128>);

impl From<i128> for Expr {
    fn from(value: i128) -> Self {
        Self::from_iter([(Vec::new(), value)])
    }
}

impl From<Atom> for Expr {
    fn from(atom: Atom) -> Self {
        Self::from_iter([(vec![atom], 1)])
    }
}

impl From<Var> for Expr {
    fn from(variable: Var) -> Self {
        Atom::Var(variable).into()
    }
}

impl FromIterator<(Monomial, i128)> for Expr {
    fn from_iter<I: IntoIterator<Item = (Monomial, i128)>>(terms: I) -> Self {
        let mut sum = BTreeMap::new();
        for (mut monomial, coefficient) in terms {
            monomial.sort();
            *sum.entry(monomial).or_insert(0) += coefficient;
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        Self(sum)
    }
}

impl Expr {
    pub fn dim(position: usize) -> Self {
        Var::Dim(position).into()
    }

    pub fn param(name: &str) -> Self {
        Var::Param(name.into()).into()
    }

    pub fn product(atoms: &[Atom]) -> Self {
        Self::from_iter([(atoms.to_vec(), 1)])
    }

    pub fn terms(&self) -> impl DoubleEndedIterator<Item = (&Monomial, i128)> {
        self.0.iter().map(|(monomial, coefficient)| (monomial, *coefficient))
    }

    /// The sum of the terms that `keep` accepts.
    #[must_use]
    pub fn filter(&self, mut keep: impl FnMut(&Monomial, i128) -> bool) -> Self {
        let kept = self.terms().filter(|(monomial, coefficient)| keep(monomial, *coefficient));
        Self(kept.map(|(monomial, coefficient)| (monomial.clone(), coefficient)).collect())
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    pub fn constant_term(&self) -> i128 {
        self.0.get(&Vec::new()).copied().unwrap_or(0)
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.0.keys().all(Vec::is_empty).then(|| self.constant_term())
    }

    /// Whether it is made of variables alone, with no division, minimum or choice.
    pub fn is_plain(&self) -> bool {
        self.0.keys().flatten().all(|atom| matches!(atom, Atom::Var(_)))
    }

    pub fn degree(&self) -> usize {
        self.0.keys().map(Vec::len).max().unwrap_or(0)
    }

    /// The floor of the quotient by a positive divisor.
    #[must_use]
    pub fn floor_div(&self, divisor: i128) -> Self {
        assert!(divisor > 0, "a floor division by {divisor}");
        let whole = self.filter(|_, coefficient| coefficient % divisor == 0);
        let rest = self - &whole;
        let whole: Self =
            whole.0.into_iter().map(|(monomial, c)| (monomial, c / divisor)).collect();
        whole
            + match rest.as_constant() {
                Some(constant) => constant.div_euclid(divisor).into(),
                None => Self::from(Atom::FloorDiv(rest, divisor)),
            }
    }

    #[must_use]
    pub fn modulo(&self, divisor: i128) -> Self {
        self - self.floor_div(divisor) * divisor
    }

    #[must_use]
    pub fn minimum(self, other: Self) -> Self {
        match (&self - &other).as_constant() {
            Some(..=0) => self,
            Some(_) => other,
            None => Atom::Min(self, other).into(),
        }
    }

    #[must_use]
    pub fn maximum(self, other: Self) -> Self {
        match (&self - &other).as_constant() {
            Some(0..) => self,
            Some(_) => other,
            None => Atom::Max(self, other).into(),
        }
    }

    pub fn select(condition: Cond, then: Self, otherwise: Self) -> Self {
        match condition.as_constant() {
            Some(true) => then,
            Some(false) => otherwise,
            None if then == otherwise => then,
            None => Atom::Select(condition, then, otherwise).into(),
        }
    }

    /// Whether any variable passes the test.
    pub fn mentions(&self, test: &mut impl FnMut(&Var) -> bool) -> bool {
        self.0.keys().flatten().any(|atom| atom.mentions(test))
    }

    pub fn uses(&self, variable: &Var) -> bool {
        self.mentions(&mut |other| other == variable)
    }

    /// Whether only parameters decide the value.
    pub fn is_parametric(&self) -> bool {
        !self.mentions(&mut |variable| !matches!(variable, Var::Param(_)))
    }

    pub fn variables(&self) -> BTreeSet<Var> {
        let mut found = BTreeSet::new();
        self.mentions(&mut |variable| {
            found.insert(variable.clone());
            false
        });
        found
    }

    /// What one step of `variable` adds, if that does not depend on the variable itself.
    pub fn stride(&self, variable: &Var) -> Option<Self> {
        let stride = self.with(variable, &(Self::from(variable.clone()) + 1)) - self;
        (!stride.uses(variable)).then_some(stride)
    }

    pub fn constant_stride(&self, variable: &Var) -> Option<i128> {
        self.stride(variable)?.as_constant()
    }

    /// Replaces, all at once, each variable for which `value` gives an expression.
    #[must_use]
    pub fn substitute(&self, value: &impl Fn(&Var) -> Option<Self>) -> Self {
        let product = |(monomial, coefficient): (&Monomial, i128)| {
            monomial
                .iter()
                .fold(Self::from(coefficient), |product, atom| product * atom.substitute(value))
        };
        self.terms().flat_map(|term| product(term).0).collect()
    }

    #[must_use]
    pub fn with(&self, variable: &Var, value: &Self) -> Self {
        self.substitute(&|other| (other == variable).then(|| value.clone()))
    }

    /// Replaces the first dimensions by `values`.
    #[must_use]
    pub fn at(&self, values: &[Self]) -> Self {
        self.substitute(&dimension_in(values))
    }

    pub fn evaluate(&self, value: &impl Fn(&Var) -> i128) -> i128 {
        let term = |(monomial, coefficient): (&Monomial, i128)| {
            monomial.iter().map(|atom| atom.evaluate(value)).fold(coefficient, i128::saturating_mul)
        };
        self.terms().map(term).fold(0, i128::saturating_add)
    }

    /// The largest magnitude that evaluating the expression can meet, in any order of its terms.
    pub fn magnitude(&self, bound: &impl Fn(&Var) -> f64) -> f64 {
        let term = |(monomial, coefficient): (&Monomial, i128)| {
            let factors = monomial.iter().map(|atom| atom.magnitude(bound).max(1.0));
            factors.product::<f64>() * coefficient.unsigned_abs() as f64
        };
        self.terms().map(term).sum()
    }

    /// Divides term by term, by the divisor's leading term: `self = quotient * divisor + rest`,
    /// where no term of the rest is a multiple of that term.
    pub fn divide(&self, divisor: &Self) -> (Self, Self) {
        let (mut quotient, mut rest) = (Self::default(), self.clone());
        let Some((lead, lead_coefficient)) =
            divisor.terms().max_by_key(|(monomial, _)| (monomial.len(), *monomial))
        else {
            return (quotient, rest);
        };
        loop {
            let multiples =
                rest.terms().filter(|(_, coefficient)| coefficient % lead_coefficient == 0);
            let step: Self = multiples
                .filter_map(|(monomial, coefficient)| {
                    Some((without(monomial, lead)?, coefficient / lead_coefficient))
                })
                .collect();
            if step.is_zero() {
                return (quotient, rest);
            }
            rest = rest - &step * divisor;
            quotient = quotient + step;
        }
    }

    pub fn divide_exactly(&self, divisor: &Self) -> Option<Self> {
        let (quotient, rest) = self.divide(divisor);
        rest.is_zero().then_some(quotient)
    }
}

pub(crate) fn dimension_in(values: &[Expr]) -> impl Fn(&Var) -> Option<Expr> {
    |variable| match variable {
        Var::Dim(position) => values.get(*position).cloned(),
        _ => None,
    }
}

fn without(monomial: &Monomial, factors: &Monomial) -> Option<Monomial> {
    let mut rest = monomial.clone();
    for factor in factors {
        rest.remove(rest.iter().position(|atom| atom == factor)?);
    }
    Some(rest)
}

impl Atom {
    pub fn mentions(&self, test: &mut impl FnMut(&Var) -> bool) -> bool {
        match self {
            Self::Var(variable) => test(variable),
            Self::FloorDiv(dividend, _) => dividend.mentions(test),
            Self::Min(a, b) | Self::Max(a, b) => a.mentions(test) || b.mentions(test),
            Self::Select(condition, a, b) => {
                condition.mentions(test) || a.mentions(test) || b.mentions(test)
            }
        }
    }

    fn substitute(&self, value: &impl Fn(&Var) -> Option<Expr>) -> Expr {
        match self {
            Self::Var(variable) => value(variable).unwrap_or_else(|| self.clone().into()),
            Self::FloorDiv(dividend, divisor) => dividend.substitute(value).floor_div(*divisor),
            Self::Min(a, b) => a.substitute(value).minimum(b.substitute(value)),
            Self::Max(a, b) => a.substitute(value).maximum(b.substitute(value)),
            Self::Select(condition, a, b) => {
                Expr::select(condition.substitute(value), a.substitute(value), b.substitute(value))
            }
        }
    }

    fn evaluate(&self, value: &impl Fn(&Var) -> i128) -> i128 {
        match self {
            Self::Var(variable) => value(variable),
            Self::FloorDiv(dividend, divisor) => dividend.evaluate(value).div_euclid(*divisor),
            Self::Min(a, b) => a.evaluate(value).min(b.evaluate(value)),
            Self::Max(a, b) => a.evaluate(value).max(b.evaluate(value)),
            Self::Select(test, a, b) => if test.holds(value) { a } else { b }.evaluate(value),
        }
    }

    fn magnitude(&self, bound: &impl Fn(&Var) -> f64) -> f64 {
        match self {
            Self::Var(variable) => bound(variable),
            Self::FloorDiv(dividend, divisor) => dividend.magnitude(bound) + *divisor as f64,
            Self::Min(a, b) | Self::Max(a, b) => a.magnitude(bound).max(b.magnitude(bound)),
            Self::Select(condition, a, b) => {
                condition.magnitude(bound).max(a.magnitude(bound)).max(b.magnitude(bound))
            }
        }
    }
}

impl From<&Expr> for Expr {
    fn from(expression: &Expr) -> Self {
        expression.clone()
    }
}

impl<T: Into<Expr>> Add<T> for Expr {
    type Output = Expr;
    fn add(self, other: T) -> Expr {
        self.0.into_iter().chain(other.into().0).collect()
    }
}

impl<T: Into<Expr>> Sub<T> for Expr {
    type Output = Expr;
    fn sub(self, other: T) -> Expr {
        self.add(other.into().neg())
    }
}

impl<T: Into<Expr>> Mul<T> for Expr {
    type Output = Expr;
    fn mul(self, other: T) -> Expr {
        let other = other.into();
        let pairs = self.terms().flat_map(|left| other.terms().map(move |right| (left, right)));
        pairs.map(|((left, a), (right, b))| ([left.as_slice(), right].concat(), a * b)).collect()
    }
}

impl Neg for Expr {
    type Output = Expr;
    fn neg(mut self) -> Expr {
        self.0.values_mut().for_each(|coefficient| *coefficient = -*coefficient);
        self
    }
}

macro_rules! by_reference {
    ($($operation:ident $method:ident),*) => {$(
        impl<T: Into<Expr>> $operation<T> for &Expr {
            type Output = Expr;
            fn $method(self, other: T) -> Expr {
                self.clone().$method(other)
            }
        }
    )*};
}

by_reference!(Add add, Sub sub, Mul mul);

impl std::iter::Sum for Expr {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.flat_map(|part| part.0).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flat_index_divides_into_row_and_column() {
        let (row, column, width) = (Expr::dim(0) + 1, Expr::dim(1) - 1, Expr::param("n") + 2);
        assert_eq!((&row * &width + &column).divide(&width), (row, column));
    }

    #[test]
    fn whole_multiples_leave_a_floor_division() {
        let lane = Expr::from(Var::Lane);
        assert_eq!((Expr::dim(0) * 32 + &lane).floor_div(32), Expr::dim(0) + lane.floor_div(32));
        assert_eq!(Expr::from(-1).floor_div(32), Expr::from(-1));
    }

    #[test]
    fn a_remainder_has_no_stride() {
        assert_eq!((Expr::dim(0) * Expr::param("n")).stride(&Var::Dim(0)), Some(Expr::param("n")));
        assert_eq!(Expr::dim(0).modulo(4).stride(&Var::Dim(0)), None);
    }
}
