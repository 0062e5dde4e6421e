//! Helpers for the end-to-end tests.

mod differential;
mod level;
mod tools;
mod transcript;

pub use differential::{Driver, Program};
pub use level::Level;
pub use tools::{clang, polly_jscop, repository, succeed};
pub use transcript::Transcript;
