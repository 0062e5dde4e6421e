//! What the target allows, and what its libraries and our own routines provide.

pub(crate) mod errno;
pub(crate) mod platform;
pub(crate) mod processor;
pub(crate) mod runtime;
