//! Expressions and conditions as C, with `min`, `max` and `floord` for what C lacks.

use std::fmt;

use crate::{Atom, Cond, Expr, Var};

/// Prints with chosen names for the variables.
pub struct Names<'a>(pub &'a dyn Fn(&Var) -> String);

impl Names<'_> {
    pub fn expr(&self, value: &Expr) -> String {
        let mut terms: Vec<_> = value.terms().collect();
        terms.sort_by_key(|(monomial, coefficient)| (monomial.is_empty(), *coefficient < 0));
        let mut text = String::new();
        for (monomial, coefficient) in terms {
            text += match (text.is_empty(), coefficient < 0) {
                (true, false) => "",
                (true, true) => "-",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            let number = (coefficient.abs() != 1 || monomial.is_empty())
                .then(|| coefficient.abs().to_string());
            let factors: Vec<_> =
                number.into_iter().chain(monomial.iter().map(|atom| self.atom(atom))).collect();
            text += &factors.join(" * ");
        }
        if text.is_empty() { "0".into() } else { text }
    }

    fn atom(&self, atom: &Atom) -> String {
        match atom {
            Atom::Var(variable) => self.0(variable),
            Atom::FloorDiv(dividend, divisor) => {
                format!("floord({}, {divisor})", self.expr(dividend))
            }
            Atom::Min(a, b) => format!("min({}, {})", self.expr(a), self.expr(b)),
            Atom::Max(a, b) => format!("max({}, {})", self.expr(a), self.expr(b)),
            Atom::Select(condition, a, b) => {
                format!("({} ? {} : {})", self.cond(condition), self.expr(a), self.expr(b))
            }
        }
    }

    pub fn cond(&self, condition: &Cond) -> String {
        match condition {
            Cond::NonNegative(value) => self.comparison(value, ">="),
            Cond::Zero(value) => self.comparison(value, "=="),
            Cond::All(parts) => self.junction(parts, " && ", "1"),
            Cond::Any(parts) => self.junction(parts, " || ", "0"),
        }
    }

    fn comparison(&self, value: &Expr, operator: &str) -> String {
        let left = value.filter(|monomial, coefficient| coefficient > 0 && !monomial.is_empty());
        if left.is_zero() {
            let constant = value.constant_term();
            let mirrored = operator.replace('>', "<");
            return format!("{} {mirrored} {constant}", self.expr(&(Expr::from(constant) - value)));
        }
        format!("{} {operator} {}", self.expr(&left), self.expr(&(&left - value)))
    }

    fn junction(&self, parts: &[Cond], operator: &str, empty: &str) -> String {
        let part = |part: &Cond| match part {
            Cond::All(_) | Cond::Any(_) => format!("({})", self.cond(part)),
            _ => self.cond(part),
        };
        if parts.is_empty() {
            empty.into()
        } else {
            parts.iter().map(part).collect::<Vec<_>>().join(operator)
        }
    }
}

impl fmt::Display for Var {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Dim(depth) => write!(formatter, "c{depth}"),
            Self::Lane => formatter.write_str("lane"),
            Self::Param(name) => formatter.write_str(name),
        }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&Names(&Var::to_string).expr(self))
    }
}

impl fmt::Display for Cond {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&Names(&Var::to_string).cond(self))
    }
}
