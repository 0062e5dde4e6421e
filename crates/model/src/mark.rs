//! What a schedule can ask of a loop.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// The iterations are independent.
    Parallel,
    /// The same but for reductions into arrays that are private just outside the loop.
    Reduce,
    /// The iterations are independent, and this many run as the lanes of a vector.
    Vector(u32),
    /// This many iterations run together, each statement for all of them in turn.
    Jam(u32),
    /// The body is repeated this many times, in the same order.
    Unroll(u32),
}

impl Mark {
    /// The widest vector, in lanes.
    pub const MAX_LANES: u32 = 256;
    /// The most copies of a loop's body.
    pub const MAX_COPIES: u32 = 64;

    pub fn is_parallel(self) -> bool {
        matches!(self, Self::Parallel | Self::Reduce | Self::Vector(_))
    }

    /// Whether threads may share the loop.
    pub fn is_for_threads(self) -> bool {
        matches!(self, Self::Parallel | Self::Reduce)
    }

    /// `None` for a word that is not ours.
    pub(crate) fn parse(word: &str, arguments: &[&str]) -> Option<Result<Self, String>> {
        let count = |limit: u32| {
            match arguments {
                [number] => number.parse().ok().filter(|count| (1..=limit).contains(count)),
                _ => None,
            }
            .ok_or_else(|| format!("the mark `{word}` takes one number from 1 to {limit}"))
        };
        Some(match word {
            "parallel" if arguments.is_empty() => Ok(Self::Parallel),
            "reduce" if arguments.is_empty() => Ok(Self::Reduce),
            "parallel" | "reduce" => Err(format!("the mark `{word}` takes no argument")),
            "vector" => count(Self::MAX_LANES).map(Self::Vector),
            "jam" => count(Self::MAX_COPIES).map(Self::Jam),
            "unroll" => count(Self::MAX_COPIES).map(Self::Unroll),
            _ => return None,
        })
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Parallel => write!(formatter, "parallel"),
            Self::Reduce => write!(formatter, "reduce"),
            Self::Vector(lanes) => write!(formatter, "vector {lanes}"),
            Self::Jam(count) => write!(formatter, "jam {count}"),
            Self::Unroll(count) => write!(formatter, "unroll {count}"),
        }
    }
}
