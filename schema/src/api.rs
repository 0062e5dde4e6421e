//! The bodies of HTTP requests and replies.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Jscop, Verdict};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Options {
    /// Drop every threshold of profit and size, and no safety check.
    pub force: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OptimizeRequest {
    pub jscop: Jscop,
    /// The scheduler's name; `tuned` if absent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scheduler: Option<String>,
    #[serde(default)]
    pub options: Options,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OptimizeReply {
    /// The rescheduled SCoP, there only if the verdict is `legal`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub jscop: Option<Jscop>,
    #[serde(flatten)]
    pub verdict: Verdict,
    /// The scheduler that answered.
    pub scheduler: String,
    /// What it did, or why it did nothing.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ValidateRequest {
    pub original: Jscop,
    pub candidate: Jscop,
}

/// An error, as RFC 9457 lays it out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    pub title: String,
    pub status: u16,
    pub detail: String,
}
