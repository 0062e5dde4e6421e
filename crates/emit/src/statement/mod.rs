//! A statement's operations, for all lanes at once.

pub(crate) mod computation;
pub(crate) mod idle;
pub(crate) mod inner_loop;
pub(crate) mod last_error;
mod skipping;
