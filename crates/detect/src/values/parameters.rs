//! The values that stay fixed while a region runs, and their names.

use std::collections::BTreeMap;

use jscop_expr::{Cond, Expr, Names, Var};
use jscop_llvm::Value;

use crate::ir::identifiers::Identifiers;
use crate::ir::names::source_name;
use crate::types::checks::Definition;
use crate::types::layout::Base;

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
