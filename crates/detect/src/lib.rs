//! From LLVM IR to SCoPs. Nothing here changes the IR.
//!
//! The modules are layers, listed from the bottom up. Each imports only from those before it, and
//! says at its top what it answers, takes and gives. `driver::phases` runs them.

mod ir;

mod types;

mod control;

mod early;

mod values;

mod branches;

mod domains;

mod idioms;

mod memory;

mod statements;

mod guards;

mod simplify;

mod export;

mod driver;

mod dump;

pub use control::pragmas::has_requests;
pub use driver::search::{Detection, Selection, Settings, detect};
pub use dump::dump;
pub use ir::calls::{effects, is_known_helper, is_square_root};
pub use ir::floats::{Harmless, folds_otherwise, harmless};
pub use types::body::{Body, Term};
pub use types::checks::{
    Check, Definition, Level, PARAMETER_LIMIT, Preliminary, Probe, RowCheck, Stretches,
};
pub use types::demand::{Outcome, demands, implied};
pub use types::layout::{Base, Layout, Root, Table};
pub use types::order::conditions_first;
pub use types::pragmas::{Pragmas, Request, Transformation};
pub use types::refusal::Refusal;
pub use types::region::{Escape, Region, Storage, Write};
