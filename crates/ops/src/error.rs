//! Why an operation has no result.

use jscop_check::Refusal;
use jscop_schema::{Counterexample, Invalid, Verdict};

/// Which of an operation's inputs is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Original,
    Candidate,
    /// The scheduler's name or the options.
    Request,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{1}")]
    Invalid(Input, Invalid),
    #[error("illegal: {0}")]
    Illegal(Box<Counterexample>),
    #[error("unknown: {0}")]
    Unknown(String),
}

impl Error {
    pub(crate) fn in_request(place: &str, cause: impl Into<String>) -> Self {
        Self::Invalid(Input::Request, Invalid::new(place, cause))
    }

    pub(crate) fn reading(input: Input) -> impl Fn(jscop_model::Error) -> Self {
        move |error| match error {
            jscop_model::Error::Invalid(invalid) => Self::Invalid(input, invalid),
            jscop_model::Error::Isl(error) => error.into(),
        }
    }

    /// Says in which phase the budget ran out.
    pub(crate) fn during(phase: &str) -> impl Fn(Self) -> Self {
        move |error| match error {
            Self::Unknown(reason) => Self::Unknown(format!("{phase}: {reason}")),
            other => other,
        }
    }

    /// Says which of a file's `versions` is at fault.
    pub(crate) fn in_version(index: usize) -> impl Fn(Self) -> Self {
        move |error| match error {
            Self::Invalid(input, Invalid { place, cause }) => {
                Self::Invalid(input, Invalid::new(format!("/versions/{index}{place}"), cause))
            }
            Self::Illegal(mut counterexample) => {
                counterexample.message.insert_str(0, &format!("version {}: ", index + 1));
                Self::Illegal(counterexample)
            }
            Self::Unknown(reason) => Self::Unknown(format!("version {}: {reason}", index + 1)),
        }
    }

    /// The exit status of a command that ends with this error.
    pub fn status(&self) -> u8 {
        match self {
            Self::Illegal(_) => 1,
            Self::Invalid(..) => 2,
            Self::Unknown(_) => 3,
        }
    }

    /// Bad input is the only failure that is no verdict.
    pub fn into_verdict(self) -> Result<Verdict, Self> {
        match self {
            Self::Invalid(..) => Err(self),
            Self::Illegal(counterexample) => Ok(Verdict::Illegal { counterexample }),
            Self::Unknown(reason) => Ok(Verdict::Unknown { reason }),
        }
    }
}

impl From<jscop_isl::Error> for Error {
    fn from(error: jscop_isl::Error) -> Self {
        Refusal::from(error).into()
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Illegal(counterexample) => Self::Illegal(counterexample),
            Refusal::Unknown(reason) => Self::Unknown(reason),
        }
    }
}

/// What the result of a check says. Fails only on bad input.
pub(crate) fn verdict_of<T>(checked: Result<T, Error>) -> Result<Verdict, Error> {
    checked.map(|_| Verdict::Legal).or_else(Error::into_verdict)
}
