//! The options that limit isl's work.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Each budget counts isl operations. 0 lifts a limit, and an absent key keeps its default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "Budgets (0 for none)", about = None, long_about = None))]
#[serde(default, deny_unknown_fields)]
pub struct BudgetOptions {
    /// isl operations for building the model from IR.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(
        feature = "clap",
        arg(id = "model-budget", long = "model-budget", value_name = "N")
    )]
    pub model: Option<u64>,
    /// isl operations for reading the original and finding its dependences.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(
        feature = "clap",
        arg(id = "dependences-budget", long = "dependences-budget", value_name = "N")
    )]
    pub dependences: Option<u64>,
    /// isl operations for scheduling.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(
        feature = "clap",
        arg(id = "schedule-budget", long = "schedule-budget", value_name = "N")
    )]
    pub schedule: Option<u64>,
    /// isl operations for reading and checking a candidate.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(
        feature = "clap",
        arg(id = "check-budget", long = "check-budget", value_name = "N")
    )]
    pub check: Option<u64>,
    /// isl operations for generating the loops.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(
        feature = "clap",
        arg(id = "loops-budget", long = "loops-budget", value_name = "N")
    )]
    pub loops: Option<u64>,
    /// Seconds of processor time for each of these phases, as a backstop.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(
        feature = "clap",
        arg(id = "time-budget", long = "time-budget", value_name = "SECONDS")
    )]
    pub seconds: Option<u32>,
}
