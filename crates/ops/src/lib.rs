//! Each operation, once, for the CLI, the server and the plugin.

mod budgets;
mod error;
mod files;
mod optimize;
mod show;
mod validate;

pub use budgets::Budgets;
pub use error::{Error, Input};
pub use files::write_atomically;
pub use optimize::{Proposed, optimize, propose};
pub use show::{loops, show};
pub use validate::{Analysed, validate};
