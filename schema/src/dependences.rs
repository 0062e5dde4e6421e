//! What dependence analysis reports.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{DependenceKind, Integer, Jscop};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Analysis {
    /// Only pairs with no certain write of the cell between them.
    #[default]
    Value,
    /// All pairs that touch one cell.
    Memory,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DependencesRequest {
    pub jscop: Jscop,
    #[serde(default)]
    pub analysis: Analysis,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DependencesReply {
    /// The SCoP's name.
    pub name: String,
    pub analysis: Analysis,
    /// Absent if a budget ran out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dependences: Option<Vec<Dependence>>,
    /// The budget that ran out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Outermost first.
    pub loops: Vec<LoopFacts>,
}

/// Pairs of different instances that touch one cell, at least one of them writing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Dependence {
    pub kind: DependenceKind,
    /// Both ends update the cell with one operator, and may change places.
    pub reduction: bool,
    pub array: String,
    /// The array's name in the source, or else its own.
    pub variable: String,
    pub source: Site,
    pub sink: Site,
    /// From source instance to sink instance, as an isl map.
    pub relation: String,
    /// One for each loop that carries some of the pairs, and one for those that none does.
    pub vectors: Vec<Vector>,
}

/// One access of one statement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Site {
    pub statement: String,
    /// The position in the statement's `accesses`.
    pub access: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

/// The sink's iteration less the source's, in each loop around both, outermost first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Vector {
    /// `null` where it varies.
    pub distance: Vec<Option<Integer>>,
    pub direction: Vec<Direction>,
}

/// How the source's iteration compares with the sink's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Direction {
    #[serde(rename = "<")]
    Less,
    #[serde(rename = "<=")]
    AtMost,
    #[serde(rename = "=")]
    Equal,
    #[serde(rename = ">=")]
    AtLeast,
    #[serde(rename = ">")]
    Greater,
    #[serde(rename = "*")]
    Any,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LoopFacts {
    /// A statement inside the loop and its depth, as scripts name it.
    pub name: String,
    pub depth: usize,
    pub statements: Vec<String>,
    #[serde(flatten)]
    pub parallelism: Parallelism,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "parallelism", rename_all = "lowercase")]
pub enum Parallelism {
    Parallel,
    /// Parallel but for these reductions.
    Reduction {
        reductions: Vec<CarriedReduction>,
    },
    /// With the least distance of a dependence that the loop carries, and its variable.
    Sequential {
        distance: Integer,
        variable: String,
    },
    Unknown {
        reason: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct CarriedReduction {
    pub statement: String,
    pub variable: String,
    pub operator: String,
}

impl fmt::Display for Parallelism {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Parallel => write!(formatter, "parallel"),
            Self::Reduction { reductions } => {
                let describe = |CarriedReduction { statement, variable, operator }: &_| {
                    format!("{operator} on {variable} in {statement}")
                };
                let reductions: Vec<_> = reductions.iter().map(describe).collect();
                write!(formatter, "parallel but for reductions ({})", reductions.join(", "))
            }
            Self::Sequential { distance, variable } => {
                write!(formatter, "sequential (distance {distance} on {variable})")
            }
            Self::Unknown { reason } => write!(formatter, "unknown ({reason})"),
        }
    }
}

impl fmt::Display for Vector {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let distance =
            |known: &Option<Integer>| known.as_ref().map_or("*".into(), Integer::to_string);
        let direction =
            |direction: &Direction| ["<", "<=", "=", ">=", ">", "*"][*direction as usize];
        let distances: Vec<_> = self.distance.iter().map(distance).collect();
        let directions: Vec<_> = self.direction.iter().map(direction).collect();
        write!(
            formatter,
            "distance ({}), direction ({})",
            distances.join(", "),
            directions.join(", ")
        )
    }
}
