//! What a client needs to write scripts: the loops' names, the steps that apply, and a picture.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{DependenceKind, Integer, Jscop, Verdict};

/// The step of a script from which on the order is not legal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FailedStep {
    /// From 1.
    pub number: usize,
    pub text: String,
}

impl fmt::Display for FailedStep {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "step {}, `{}`", self.number, self.text)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TreeRequest {
    pub jscop: Jscop,
    /// Applied first. The order need not be legal after it.
    #[serde(default)]
    pub script: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TreeReply {
    pub body: Vec<TreeNode>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TreeNode {
    pub kind: NodeKind,
    /// That of the loop, as a script spells it, of the statement, or of the private array.
    pub name: String,
    /// A loop's counter, in the iterators of the statement that names it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counter: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mark: Option<String>,
    pub body: Vec<TreeNode>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum NodeKind {
    Loop,
    Statement,
    Private,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StepsRequest {
    pub jscop: Jscop,
    /// Applied first. The order need not be legal after it.
    #[serde(default)]
    pub script: String,
    /// Such as `S0.1`.
    #[serde(rename = "loop")]
    pub loop_name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StepsReply {
    pub steps: Vec<PossibleStep>,
}

/// A step that applies to the loop, with the verdict on the order after it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PossibleStep {
    /// With usual arguments, such as `tile S0.0 32 32`.
    pub step: String,
    /// Such as `tile LOOP SIZE...`.
    pub usage: String,
    #[serde(flatten)]
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InstancesRequest {
    pub jscop: Jscop,
    /// Gives the new order, legal or not.
    #[serde(default)]
    pub script: String,
    /// Gives the new order in place of a script.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub candidate: Option<Jscop>,
    /// How many values of each iterator are wanted: fewer are taken of a deep nest. Default: 8.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 64))]
    pub size: Option<u8>,
    /// The others are set to `size`, or as near as the context allows.
    #[serde(default)]
    pub parameters: BTreeMap<String, i32>,
    /// The first value that is wanted of each iterator. Default: its least.
    #[serde(default)]
    pub from: Vec<i32>,
}

/// A corner of the iteration space.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct InstancesReply {
    pub parameters: BTreeMap<String, Integer>,
    /// The names of each statement's iterators.
    pub iterators: BTreeMap<String, Vec<String>>,
    pub instances: Vec<PlacedInstance>,
    /// Value-based, between those instances.
    pub dependences: Vec<Arrow>,
    /// False if there were too many dependences to list.
    pub complete: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PlacedInstance {
    pub statement: String,
    pub coordinates: Vec<Integer>,
    pub before: Turn,
    /// Absent if a candidate does not run it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<Turn>,
}

/// When an instance runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Turn {
    /// Its position among the listed instances.
    pub rank: usize,
    /// The iteration of each loop over tiles around it.
    pub tile: Vec<Integer>,
}

/// A dependence between two positions in `instances`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Arrow {
    pub source: usize,
    pub sink: usize,
    pub kind: DependenceKind,
}
