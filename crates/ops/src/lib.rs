//! Each operation, once, for the CLI, the server and the plugin.

mod budgets;
mod error;
mod files;
mod input;
mod optimize;
mod show;
mod stack;
mod validate;

pub use budgets::Budgets;
pub use error::{Error, Input};
pub use files::write_atomically;
pub use input::{read_jscop, read_jscop_file};
pub use optimize::{Proposed, optimize, propose};
pub use show::{loops, show};
pub use stack::{STACK_BYTES, on_large_stack};
pub use validate::{Analysed, validate};
