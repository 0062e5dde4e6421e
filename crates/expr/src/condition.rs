//! Conditions on expressions, with negation pushed down to the comparisons.

use std::ops::Not;

use crate::polynomial::dimension_in;
use crate::{Expr, Var};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cond {
    NonNegative(Expr),
    Zero(Expr),
    All(Vec<Cond>),
    Any(Vec<Cond>),
}

impl From<bool> for Cond {
    fn from(value: bool) -> Self {
        if value { Self::TRUE } else { Self::FALSE }
    }
}

impl Cond {
    pub const TRUE: Self = Self::All(Vec::new());
    pub const FALSE: Self = Self::Any(Vec::new());

    pub fn non_negative(value: Expr) -> Self {
        value.as_constant().map_or(Self::NonNegative(value), |constant| (constant >= 0).into())
    }

    pub fn zero(value: Expr) -> Self {
        value.as_constant().map_or(Self::Zero(value), |constant| (constant == 0).into())
    }

    pub fn at_most(value: impl Into<Expr>, limit: impl Into<Expr>) -> Self {
        Self::non_negative(limit.into() - value)
    }

    pub fn less(value: impl Into<Expr>, limit: impl Into<Expr>) -> Self {
        Self::non_negative(limit.into() - value - 1)
    }

    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let flatten = |part| if let Self::All(inner) = part { inner } else { vec![part] };
        Self::join(parts.into_iter().flat_map(flatten), Self::FALSE, Self::All)
    }

    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        let flatten = |part| if let Self::Any(inner) = part { inner } else { vec![part] };
        Self::join(parts.into_iter().flat_map(flatten), Self::TRUE, Self::Any)
    }

    fn join(
        parts: impl Iterator<Item = Self>,
        deciding: Self,
        make: fn(Vec<Self>) -> Self,
    ) -> Self {
        let mut kept = Vec::new();
        for part in parts {
            if part == deciding {
                return deciding;
            }
            if !kept.contains(&part) {
                kept.push(part);
            }
        }
        if kept.len() == 1 { kept.remove(0) } else { make(kept) }
    }

    pub fn as_constant(&self) -> Option<bool> {
        match self {
            Self::All(parts) if parts.is_empty() => Some(true),
            Self::Any(parts) if parts.is_empty() => Some(false),
            _ => None,
        }
    }

    /// The conditions that must all hold.
    pub fn conjuncts(&self) -> &[Self] {
        if let Self::All(parts) = self { parts } else { std::slice::from_ref(self) }
    }

    pub fn holds(&self, value: &impl Fn(&Var) -> i128) -> bool {
        match self {
            Self::NonNegative(own) => own.evaluate(value) >= 0,
            Self::Zero(own) => own.evaluate(value) == 0,
            Self::All(parts) => parts.iter().all(|part| part.holds(value)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(value)),
        }
    }

    pub fn is_true(&self) -> bool {
        self.as_constant() == Some(true)
    }

    /// Whether any variable passes the test.
    pub fn mentions(&self, test: &mut impl FnMut(&Var) -> bool) -> bool {
        match self {
            Self::NonNegative(value) | Self::Zero(value) => value.mentions(test),
            Self::All(parts) | Self::Any(parts) => parts.iter().any(|part| part.mentions(test)),
        }
    }

    pub fn uses(&self, variable: &Var) -> bool {
        self.mentions(&mut |other| other == variable)
    }

    /// Rewrites the expression of each comparison.
    #[must_use]
    pub fn map(&self, rewrite: &mut impl FnMut(&Expr) -> Expr) -> Self {
        match self {
            Self::NonNegative(value) => Self::non_negative(rewrite(value)),
            Self::Zero(value) => Self::zero(rewrite(value)),
            Self::All(parts) => Self::all(parts.iter().map(|part| part.map(rewrite))),
            Self::Any(parts) => Self::any(parts.iter().map(|part| part.map(rewrite))),
        }
    }

    #[must_use]
    pub fn substitute(&self, value: &impl Fn(&Var) -> Option<Expr>) -> Self {
        self.map(&mut |compared| compared.substitute(value))
    }

    /// Replaces the first dimensions by `values`.
    #[must_use]
    pub fn at(&self, values: &[Expr]) -> Self {
        self.substitute(&dimension_in(values))
    }

    /// See [`Expr::magnitude`].
    pub fn magnitude(&self, bound: &impl Fn(&Var) -> f64) -> f64 {
        match self {
            Self::NonNegative(value) | Self::Zero(value) => value.magnitude(bound),
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().map(|part| part.magnitude(bound)).fold(0.0, f64::max)
            }
        }
    }
}

impl Not for Cond {
    type Output = Self;
    fn not(self) -> Self {
        match self {
            Self::NonNegative(value) => Self::less(value, 0),
            Self::Zero(value) => Self::any([Self::less(&value, 0), Self::less(0, value)]),
            Self::All(parts) => Self::any(parts.into_iter().map(Not::not)),
            Self::Any(parts) => Self::all(parts.into_iter().map(Not::not)),
        }
    }
}
