//! Integer expressions and conditions over parameters and loop counters.
//!
//! Values are mathematical integers. One normal form serves the modelling of IR, the generated
//! loops and the run-time checks, so equal expressions compare equal and strides can be read off.

mod condition;
mod from_isl;
mod polynomial;
mod print;
mod to_isl;

pub use condition::Cond;
pub use polynomial::{Atom, Expr, Monomial, Var};
pub use print::Names;
pub use to_isl::relation;
