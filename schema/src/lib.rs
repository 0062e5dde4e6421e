//! What travels in files and over HTTP. Sets and maps are text here; `jscop-model` reads them.

mod api;
mod budgets;
mod catalog;
mod dependences;
mod jscop;
mod json;
mod script;
mod verdict;

pub use api::*;
pub use budgets::BudgetOptions;
pub use catalog::json_schema;
pub use dependences::*;
pub use jscop::{
    Access, AccessKind, Array, Assumption, AssumptionKind, Digests, FORMAT_VERSION, Jscop,
    MAX_VERSIONS, Parameter, Processor, Profile, Recipe, RecordedSizes, Reduction, Scalar,
    Statement, Target,
};
pub use json::{
    Invalid, MAX_FILE_BYTES, from_json, make_whole, schema_fault, to_json, without_byte_order_mark,
};
pub use script::*;
pub use verdict::{Cell, Counterexample, DependenceKind, Instance, Integer, Rule, Verdict};
