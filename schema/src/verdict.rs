//! What the checker answers.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "verdict", rename_all = "lowercase")]
pub enum Verdict {
    Legal,
    Illegal {
        counterexample: Box<Counterexample>,
    },
    /// Neither proved nor refuted.
    Unknown {
        /// The budget that ran out.
        reason: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    /// The context, the statements, their domains and the arrays are the original's.
    Premises,
    /// Every instance runs exactly once.
    Coverage,
    /// Every read sees the value that it saw, and live storage ends the same.
    Values,
    /// Instances that may run at the same time do not conflict.
    Races,
    /// No access can fault that could not before.
    Faults,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "UPPERCASE")]
pub enum DependenceKind {
    Raw,
    War,
    Waw,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Counterexample {
    pub rule: Rule,
    pub message: String,
    /// Small values of the parameters for which the rule is broken.
    pub parameters: BTreeMap<String, Integer>,
    /// At most two. For a dependence, its source is first.
    pub instances: Vec<Instance>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cell: Option<Cell>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<DependenceKind>,
    /// The instance whose value is found in place of the original's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instead: Option<Instance>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Instance {
    pub statement: String,
    pub coordinates: Vec<Integer>,
    /// The timestamp in the original, if the instance runs there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub old_time: Option<Vec<Integer>>,
    /// The timestamp in the candidate, if the instance runs there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new_time: Option<Vec<Integer>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Cell {
    pub array: String,
    pub subscripts: Vec<Integer>,
    /// The array's name in the source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
}

/// A number, or its digits where a double cannot hold it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Integer {
    Small(i64),
    Large(String),
}

impl From<i128> for Integer {
    fn from(value: i128) -> Self {
        match i64::try_from(value) {
            Ok(small) if small.unsigned_abs() <= 1 << 53 => Self::Small(small),
            _ => Self::Large(value.to_string()),
        }
    }
}

impl fmt::Display for Integer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Small(value) => value.fmt(formatter),
            Self::Large(digits) => digits.fmt(formatter),
        }
    }
}

fn tuple(values: &[Integer]) -> String {
    format!("[{}]", values.iter().map(Integer::to_string).collect::<Vec<_>>().join(", "))
}

impl fmt::Display for DependenceKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Raw => "RAW",
            Self::War => "WAR",
            Self::Waw => "WAW",
        })
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.variable.as_ref().unwrap_or(&self.array))?;
        self.subscripts.iter().try_for_each(|subscript| write!(formatter, "[{subscript}]"))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Legal => write!(formatter, "legal"),
            Self::Illegal { counterexample } => write!(formatter, "illegal: {counterexample}"),
            Self::Unknown { reason } => write!(formatter, "unknown: {reason}"),
        }
    }
}

impl fmt::Display for Counterexample {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)?;
        if !self.parameters.is_empty() {
            let values: Vec<_> =
                self.parameters.iter().map(|(name, value)| format!("{name} = {value}")).collect();
            write!(formatter, "\n  with {}", values.join(", "))?;
        }
        match (&self.cell, self.kind) {
            (Some(cell), Some(kind)) => write!(formatter, "\n  {kind} on {cell}")?,
            (Some(cell), None) => write!(formatter, "\n  on {cell}")?,
            (None, _) => {}
        }
        self.instances.iter().try_for_each(|instance| write!(formatter, "\n  {instance}"))?;
        self.instead
            .iter()
            .try_for_each(|other| write!(formatter, "\n  {other}; its value is the one found"))
    }
}

impl fmt::Display for Instance {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let (Some(file), Some(line)) = (&self.file, self.line) {
            write!(formatter, "{file}:{line}: ")?;
        }
        write!(formatter, "{}{}", self.statement, tuple(&self.coordinates))?;
        match (&self.old_time, &self.new_time) {
            (Some(old), Some(new)) => {
                write!(formatter, " ran at {}, and now runs at {}", tuple(old), tuple(new))
            }
            (Some(old), None) => write!(formatter, " ran at {}", tuple(old)),
            (None, Some(new)) => write!(formatter, " runs at {}", tuple(new)),
            (None, None) => Ok(()),
        }
    }
}
