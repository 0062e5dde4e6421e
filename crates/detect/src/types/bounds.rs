//! Polynomials of the counters, and their bounds over a domain.

use jscop_expr::{Cond, Expr, Monomial, Var, relation};
use jscop_isl::{Dim, Set};

use crate::types::refusal::Result;

const MAX_FACTORS: usize = 16;

/// Splits a polynomial into affine functions of the counters, each with a parametric factor.
pub(crate) fn by_factor(value: &Expr) -> Option<Vec<(Expr, Expr)>> {
    let mut parts: Vec<(Expr, Expr)> = Vec::new();
    for (monomial, coefficient) in value.terms() {
        let is_fixed = |atom: &_| Expr::from(Clone::clone(atom)).is_parametric();
        let (fixed, moving): (Monomial, Monomial) = monomial.iter().cloned().partition(is_fixed);
        let (fixed, moving) =
            (Expr::from_iter([(fixed, coefficient)]), Expr::from_iter([(moving, 1)]));
        if !moving.is_quasi_affine() {
            return None;
        }
        match parts.iter_mut().find(|(known, _)| *known == moving) {
            Some((_, factor)) => *factor = &*factor + fixed,
            None => parts.push((moving, fixed)),
        }
    }
    Some(parts)
}

/// Bounds on a polynomial over a domain that is not empty, in terms of the parameters.
pub(crate) fn extent(value: &Expr, domain: &Set) -> Result<Option<(Expr, Expr)>> {
    let (domain, mut rest) = (domain.remove_divs().coalesce(), value.clone());
    let (mut least, mut most) = (Expr::default(), Expr::default());
    for _ in 0..MAX_FACTORS {
        let Some(parts) = by_factor(&rest) else { return Ok(None) };
        let moving = parts.into_iter().filter(|(moving, _)| moving.as_constant().is_none());
        let Some((one, factor)) = moving.max_by_key(|(_, factor)| factor.degree()) else {
            return Ok(Some((least + &rest, most + rest)));
        };
        // What shares a factor is bounded as one, as the domain may well do: `(i + k - r) * n`.
        let factor = if factor.as_constant().is_some() { 1.into() } else { factor };
        let is_affine = |atoms: &Monomial, _| Expr::product(atoms).is_quasi_affine();
        let all = rest.divide(&factor).0.filter(is_affine);
        let multiplier = if all.is_parametric() { one } else { all };
        rest = rest - &multiplier * &factor;
        let values = domain.apply(&relation(&domain.space(), None, &[multiplier]));
        let (low, high) = Expr::range_of(&values, 0)?;
        let (low, high) = (low * &factor, high * &factor);
        least = least
            + if factor == 1.into() { low.clone() } else { low.clone().minimum(high.clone()) };
        most = most + if factor == 1.into() { high } else { low.maximum(high) };
    }
    Ok(None)
}

/// The most iterations that each of a domain's loops has, from the one at depth `first` inwards.
pub(crate) fn lengths_of(domain: &Set, first: usize) -> Result<Vec<Expr>> {
    let hull = domain.remove_divs().coalesce();
    (first..domain.dim(Dim::Out)?).map(|depth| Ok(Expr::range_of(&hull, depth)?.1 + 1)).collect()
}

pub(crate) fn parameter_names(value: &Expr) -> impl Iterator<Item = String> + use<> {
    value.variables().into_iter().filter_map(|variable| {
        if let Var::Param(name) = variable { Some(name.to_string()) } else { None }
    })
}

pub(crate) fn within(subscript: &Expr, size: &Expr) -> Cond {
    Cond::all([Cond::at_most(0, subscript), Cond::less(subscript, size)])
}

/// The least of the first bounds, and the greatest of the second.
pub(crate) fn outermost(ranges: impl IntoIterator<Item = (Expr, Expr)>) -> (Expr, Expr) {
    let hull = |a: (Expr, Expr), b: (Expr, Expr)| (a.0.minimum(b.0), a.1.maximum(b.1));
    ranges.into_iter().reduce(hull).unwrap_or_default()
}

/// The greatest one; zero if all are.
pub(crate) fn common_divisor(numbers: impl IntoIterator<Item = i128>) -> i128 {
    numbers.into_iter().fold(0, num_integer::gcd)
}
