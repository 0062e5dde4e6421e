//! isl's functions and sets from quasi-affine expressions. `Var::Dim(d)` becomes dimension `d`.

use jscop_isl::{Dim, Id, Map, PwAff, Set, Space};

use crate::{Atom, Cond, Expr, Var};

impl Expr {
    /// Whether isl can hold the expression: it multiplies no two variables and has no lane.
    pub fn is_quasi_affine(&self) -> bool {
        self.terms().all(|(monomial, _)| match monomial.as_slice() {
            [] => true,
            [Atom::Var(variable)] => *variable != Var::Lane,
            [Atom::FloorDiv(dividend, _)] => dividend.is_quasi_affine(),
            [Atom::Min(a, b) | Atom::Max(a, b)] => a.is_quasi_affine() && b.is_quasi_affine(),
            [Atom::Select(condition, a, b)] => {
                condition.is_quasi_affine() && a.is_quasi_affine() && b.is_quasi_affine()
            }
            _ => false,
        })
    }

    /// The function on all of `space`.
    ///
    /// # Panics
    /// Unless the expression is quasi-affine.
    pub fn to_function(&self, space: &Space) -> PwAff {
        let constant = space.universe().constant(&self.constant_term().into());
        self.terms().fold(constant, |sum, (monomial, coefficient)| match monomial.as_slice() {
            [] => sum,
            [atom] => sum.add(&atom.to_function(space).scale(&coefficient.into())),
            _ => panic!("{self} is not affine"),
        })
    }
}

impl Atom {
    fn to_function(&self, space: &Space) -> PwAff {
        match self {
            Self::Var(Var::Dim(position)) => space.local().variable(Dim::Out, *position),
            Self::Var(Var::Param(name)) => space.universe().parameter(&Id::new(name)),
            Self::Var(Var::Lane) => panic!("a lane is no dimension"),
            Self::FloorDiv(dividend, divisor) => {
                dividend.to_function(space).scale_down(&(*divisor).into()).floor()
            }
            Self::Min(a, b) => a.to_function(space).min(&b.to_function(space)),
            Self::Max(a, b) => a.to_function(space).max(&b.to_function(space)),
            Self::Select(condition, a, b) => {
                let chosen = condition.to_set(space);
                let otherwise = b.to_function(space).intersect_domain(&chosen.complement());
                a.to_function(space).intersect_domain(&chosen).union_add(&otherwise)
            }
        }
    }
}

impl Cond {
    pub fn is_quasi_affine(&self) -> bool {
        match self {
            Self::NonNegative(value) | Self::Zero(value) => value.is_quasi_affine(),
            Self::All(parts) | Self::Any(parts) => parts.iter().all(Self::is_quasi_affine),
        }
    }

    /// The points of `space` that meet the condition.
    ///
    /// # Panics
    /// Unless the condition is quasi-affine.
    pub fn to_set(&self, space: &Space) -> Set {
        match self {
            Self::NonNegative(value) => value.to_function(space).non_negative(),
            Self::Zero(value) => value.to_function(space).zero(),
            Self::All(parts) => {
                parts.iter().fold(space.universe(), |set, part| set.intersect(&part.to_set(space)))
            }
            Self::Any(parts) => {
                parts.iter().fold(space.empty_set(), |set, part| set.union(&part.to_set(space)))
            }
        }
    }
}

/// `{ point -> range[outputs] }` on all of `space`; the range is unnamed for `None`.
pub fn relation(space: &Space, range: Option<&str>, outputs: &[Expr]) -> Map {
    let functions: Vec<_> = outputs.iter().map(|output| output.to_function(space)).collect();
    let unnamed = space.universe().map_by(&functions);
    match range {
        Some(name) => unnamed.with_tuple(Dim::Out, &Id::new(name)),
        None => unnamed,
    }
}
