//! Work that may fail without failing what it is part of.

use crate::Result;
use crate::context::{forget_errors, pending_error, spent_budget};

/// `None` if isl failed meanwhile. A spent budget is still an error.
pub fn attempt<T>(work: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
    pending_error()?;
    match (work(), pending_error()) {
        (Ok(result), Ok(())) => Ok(Some(result)),
        _ => spent_budget().map_or(Ok(None), Err).inspect(|_| forget_errors()),
    }
}
