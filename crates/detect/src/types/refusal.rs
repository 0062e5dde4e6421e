//! Why a layer gives up on a candidate.

use jscop_llvm::Value;

/// Why a loop nest is no SCoP.
pub struct Refusal {
    pub at: Value,
    pub reason: String,
}

pub(crate) enum Failure {
    Refused(Refusal),
    Isl(jscop_isl::Error),
}

impl From<jscop_isl::Error> for Failure {
    fn from(error: jscop_isl::Error) -> Self {
        Self::Isl(error)
    }
}

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

pub(crate) fn refuse<T>(at: Value, reason: impl Into<String>) -> Result<T> {
    Err(Failure::Refused(Refusal { at, reason: reason.into() }))
}
