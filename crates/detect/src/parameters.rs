//! The values that stay fixed while a region runs, and their names.

use std::collections::{BTreeMap, HashSet};

use jscop_expr::{Cond, Expr, Names, Var};
use jscop_llvm::Value;

use crate::{Base, Definition};

/// Words of isl's notation, which it matches without regard to case.
const KEYWORDS: [&str; 17] = [
    "and", "or", "not", "implies", "exists", "mod", "min", "max", "floor", "ceil", "floord",
    "ceild", "rat", "true", "false", "infty", "infinity",
];

/// Gives out identifiers that isl reads back as they are.
#[derive(Default)]
pub(crate) struct Identifiers(HashSet<String>);

impl Identifiers {
    pub fn fresh(&mut self, prefix: &str, wish: &str) -> String {
        let stem = wish.split('.').find(|part| !part.is_empty()).unwrap_or_default();
        let stem: String =
            stem.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').take(32).collect();
        let wish = format!(
            "{prefix}{}",
            if stem.is_empty() && !prefix.is_empty() { "unnamed" } else { &stem }
        );
        let lower = wish.to_lowercase();
        // isl and `show` call their counters i0, o0, e0 and c0.
        let is_counter = wish.len() > 1
            && wish.starts_with(['i', 'o', 'e', 'c'])
            && wish[1..].bytes().all(|c| c.is_ascii_digit());
        let is_taken = is_counter
            || KEYWORDS.contains(&lower.as_str())
            || ["nan", "lane"].contains(&lower.as_str());
        let stem = if wish.starts_with(|c: char| c.is_ascii_alphabetic()) && !is_taken {
            wish
        } else {
            format!("p{wish}")
        };
        let name = jscop_model::unused_name(
            &stem,
            |number| format!("_{number}"),
            |name| !self.0.contains(name),
        );
        self.0.insert(name.clone());
        name
    }
}

/// What the source calls a value, as far as the IR tells.
pub(crate) fn source_name(value: Value) -> Option<String> {
    value
        .variable()
        .or_else(|| value.opcode().is_none().then(|| value.name()).filter(|name| !name.is_empty()))
}

#[derive(Default)]
pub(crate) struct Parameters {
    identifiers: Identifiers,
    pub definitions: BTreeMap<String, Definition>,
}

impl Parameters {
    fn define(&mut self, definition: Definition, wish: &str) -> Expr {
        if let Some((name, _)) = self.definitions.iter().find(|(_, known)| **known == definition) {
            return Expr::param(name);
        }
        let name = self.identifiers.fresh("", wish);
        self.definitions.insert(name.clone(), definition);
        Expr::param(&name)
    }

    /// The value, read as a signed integer.
    pub fn value(&mut self, value: Value) -> Expr {
        self.define(Definition::Value(value), &value.name())
    }

    pub fn address(&mut self, base: Base) -> Expr {
        match base {
            Base::Pointer(pointer) => {
                self.define(Definition::Address(pointer), &format!("address_{}", pointer.name()))
            }
            Base::Errno => self.define(Definition::Errno, "address_errno"),
        }
    }

    /// In bytes. The two directions share one parameter.
    pub fn distance(&mut self, from: Value, to: Value) -> Expr {
        if self.definitions.values().any(|known| *known == Definition::Distance(to, from)) {
            return -self.define(Definition::Distance(to, from), "distance");
        }
        self.define(Definition::Distance(from, to), "distance")
    }

    /// A parameter that stands for a function of others.
    pub fn name(&mut self, value: Expr, wish: &str) -> Expr {
        self.define(Definition::Derived(value), wish)
    }

    /// Gives each product of parameters a name, so that isl can hold it.
    pub fn linearize(&mut self, value: &Expr) -> Expr {
        let term = |(monomial, coefficient): (&Vec<_>, i128)| {
            let product = Expr::product(monomial);
            if product.is_quasi_affine() || !product.is_parametric() {
                return product * coefficient;
            }
            let wish = product.variables().iter().map(Var::to_string).collect::<Vec<_>>().join("_");
            self.define(Definition::Derived(product), &format!("{wish}_product")) * coefficient
        };
        value.terms().map(term).collect::<Vec<_>>().into_iter().sum()
    }

    pub fn linearize_condition(&mut self, condition: &Cond) -> Cond {
        condition.map(&mut |value| self.linearize(value))
    }

    /// The parameter in the source's terms.
    pub fn describe(&self, variable: &Var) -> String {
        let Var::Param(name) = variable else { return variable.to_string() };
        match &self.definitions[&**name] {
            Definition::Value(value) | Definition::Address(value) => {
                source_name(*value).unwrap_or_else(|| name.to_string())
            }
            Definition::Errno | Definition::Distance(..) => name.to_string(),
            Definition::Derived(product) => Names(&|factor| self.describe(factor)).expr(product),
        }
    }
}
