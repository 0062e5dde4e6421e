//! The bodies of HTTP requests and replies.

use std::num::NonZeroU16;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{BudgetOptions, FailedStep, Jscop, Verdict};

/// How many schedulers one request may name.
pub const MAX_SCHEDULERS: usize = 8;
const MAX_CANDIDATES: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Options {
    /// Drop every threshold of profit and size, and no safety check.
    pub force: bool,
    /// Mark loops to run on threads.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub parallel: bool,
    /// Add a note for each candidate that the default scheduler weighs, with its cost.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub candidates: bool,
    pub isl: IslOptions,
    /// These can lower a server's budgets, and never raise them.
    pub budgets: BudgetOptions,
}

/// The settings of the scheduler named `isl`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct IslOptions {
    pub fusion: Fusion,
    /// Use Feautrier's algorithm, not the Pluto-like one.
    pub feautrier: bool,
    /// Start every band with a parallel loop, by a wavefront if need be.
    pub outer_parallel: bool,
    /// The largest coefficient of an iterator in the schedule.
    pub max_coefficient: Option<u16>,
    /// The largest constant term in the schedule.
    pub max_constant: Option<u16>,
    /// For each permutable band of two loops or more, outermost first; the last size repeats.
    /// Nothing is tiled if there are none.
    pub tile_sizes: Vec<NonZeroU16>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Fusion {
    /// Fuse wherever the dependences allow it.
    Max,
    /// Fuse unless that makes a band shallower.
    #[default]
    Bands,
    /// Keep apart all statements that no cycle of dependences ties together.
    Min,
}

/// A scheduler's name, or several: they run side by side, and the cheapest legal answer wins.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum SchedulerNames {
    One(String),
    Several(#[schemars(length(min = 1, max = MAX_SCHEDULERS))] Vec<String>),
}

impl SchedulerNames {
    /// From `a` or `a,b`, as a command line gives them.
    pub fn from_list(list: &str) -> Self {
        Self::Several(list.split(',').map(|name| name.trim().to_owned()).collect())
    }

    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Several(names) => names,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OptimizeRequest {
    pub jscop: Jscop,
    /// `tuned` if absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scheduler: Option<SchedulerNames>,
    /// Steps to apply in place of a scheduler, such as `interchange S1.1 S1.2; tile S1.0 32 32`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
    #[serde(default)]
    pub options: Options,
}

/// The outcome of the scheduler that won; if none did, of the first that was named.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OptimizeReply {
    /// The rescheduled SCoP, there only if the verdict is `legal`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub jscop: Option<Jscop>,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// One for each scheduler, in the request's order.
    pub outcomes: Vec<Outcome>,
}

/// What came of one scheduler. A tool that gives no usable answer has the verdict `unknown`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Outcome {
    pub scheduler: String,
    #[serde(flatten)]
    pub verdict: Verdict,
    /// The step to blame, if a script is not legal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<FailedStep>,
    /// What it did, or why it did nothing.
    pub notes: Vec<String>,
    /// The steps that make its schedule, one to a line, if a script can.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
    /// The cost model's estimate in cycles, where several schedulers compete.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    /// The end of a tool's standard error, if its answer was refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stderr: Option<String>,
    pub milliseconds: Timings,
}

impl Outcome {
    /// With nothing more to report.
    pub fn new(scheduler: &str, verdict: Verdict) -> Self {
        let (notes, milliseconds) = Default::default();
        let scheduler = scheduler.into();
        Self {
            scheduler,
            verdict,
            step: None,
            notes,
            script: None,
            cost: None,
            stderr: None,
            milliseconds,
        }
    }
}

/// How long each phase took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Timings {
    pub dependences: f64,
    pub schedule: f64,
    pub check: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ValidateRequest {
    pub original: Jscop,
    pub candidate: Jscop,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ValidateReply {
    #[serde(flatten)]
    pub verdict: Verdict,
    pub milliseconds: Timings,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchRequest {
    pub original: Jscop,
    #[schemars(length(max = MAX_CANDIDATES))]
    pub candidates: Vec<Jscop>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BatchReply {
    /// One for each candidate, in order.
    pub results: Vec<BatchResult>,
    pub milliseconds: Timings,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum BatchResult {
    Judged(Verdict),
    /// The candidate cannot be read; the others are judged all the same.
    Unreadable {
        /// The place and the cause.
        error: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScopRequest {
    pub jscop: Jscop,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LoopsReply {
    /// The loops as C, with their parallel and vector marks.
    pub code: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SchedulersReply {
    pub schedulers: Vec<SchedulerInfo>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SchedulerInfo {
    pub name: String,
    pub kind: SchedulerKind,
    pub description: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SchedulerKind {
    BuiltIn,
    Command,
    Http,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Health {
    /// Always `ok`.
    pub status: String,
    pub version: String,
}

/// An error, as RFC 9457 lays it out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    pub title: String,
    pub status: u16,
    pub detail: String,
}
