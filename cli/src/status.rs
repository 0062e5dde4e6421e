//! Exit statuses.

use std::process::ExitCode;

use jscop_schema::Verdict;

pub const HELP: &str =
    "Exit status: 0 done or legal, 1 illegal, 2 bad input or usage, 3 unknown (out of budget).";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status(pub u8);

impl Status {
    pub const DONE: Self = Self(0);
    pub const ILLEGAL: Self = Self(1);
    pub const BAD_INPUT: Self = Self(2);
    pub const UNKNOWN: Self = Self(3);

    /// Prints the error, and gives the status that goes with it.
    pub fn report(error: &anyhow::Error) -> Self {
        eprintln!("polly-jscop: error: {error:#}");
        Self::of(error)
    }

    pub fn of(error: &anyhow::Error) -> Self {
        error
            .downcast_ref()
            .map_or(Self::BAD_INPUT, |error: &jscop_ops::Error| Self(error.status()))
    }
}

impl From<&Verdict> for Status {
    fn from(verdict: &Verdict) -> Self {
        match verdict {
            Verdict::Legal => Self::DONE,
            Verdict::Illegal { .. } => Self::ILLEGAL,
            Verdict::Unknown { .. } => Self::UNKNOWN,
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        status.0.into()
    }
}
