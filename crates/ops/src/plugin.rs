//! How the plugin is told what to do, and how it tells what it did.

use std::path::PathBuf;

use jscop_schema::BudgetOptions;
use serde::{Deserialize, Serialize};

use crate::Choice;

/// The environment variable that holds the [`PluginOptions`] as JSON.
pub const PLUGIN_OPTIONS: &str = "POLLY_JSCOP_OPTIONS";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PluginOptions {
    /// Write each SCoP into this folder, and change nothing.
    pub export: Option<PathBuf>,
    /// Take each SCoP's schedule from this folder.
    pub import: Option<PathBuf>,
    pub choice: Choice,
    pub force: bool,
    pub trace: bool,
    /// Fail, rather than warn, if the chosen scheduler or service gives no legal answer.
    pub strict: bool,
    pub budgets: BudgetOptions,
    /// Append each [`Event`] to this file, as a line of JSON.
    pub events: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    Exported {
        scop: String,
        file: PathBuf,
    },
    Optimized {
        scop: String,
        notes: Vec<String>,
    },
    /// A SCoP keeps its loops.
    LeftAlone {
        scop: String,
        reason: String,
    },
    /// A loop is not part of any SCoP.
    Refused {
        function: String,
        location: Option<String>,
        reason: String,
    },
    /// The compilation fails, for a cause that has this exit status.
    Failed {
        status: u8,
        message: String,
    },
}
