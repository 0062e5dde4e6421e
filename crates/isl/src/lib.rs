//! Safe wrappers for the part of isl that the optimizer uses.
//!
//! Each thread has one isl context, and no object can leave its thread. Operations borrow their
//! operands and can be chained: a failed one gives a *failed object*, which every later operation
//! passes on without calling isl. Every question (`is_empty`, `dim`, `text`) returns a `Result`,
//! and a failed object never answers one, so an error cannot be mistaken for "empty".
//! [`Budget::run`] also fails if any operation inside it did.

#[macro_use]
mod binding;

mod affine;
mod ast;
mod attempt;
mod clock;
mod context;
mod optimum;
mod parse;
mod plain;
mod points;
mod schedule;
mod screen;
mod sets;
mod space;
mod tile;

pub use affine::{Aff, Constraint, MultiAff, MultiUnionPwAff, PwAff, PwMultiAff, UnionPwAff, Val};
pub use ast::{AstExpr, AstExprKind, AstNode, AstNodeKind, AstOp};
pub use attempt::attempt;
pub use context::{Budget, Error, Result, SchedulerOptions, timeouts};
pub use jscop_isl_sys::VERSION;
pub use parse::Parse;
pub use schedule::{NodeKind, Schedule, ScheduleConstraints, ScheduleNode};
pub use sets::{BasicSet, Map, Point, Set, UnionMap, UnionSet};
pub use space::{Dim, Id, LocalSpace, Space};
