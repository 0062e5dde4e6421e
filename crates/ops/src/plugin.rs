//! How the plugin is told what to do, and how it tells what it did.

use std::fmt;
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
    /// The same for the SCoPs that have a file there which fits; the others go to `choice`.
    pub schedules: Option<PathBuf>,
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
        place: Place,
        scop: String,
        /// The SCoP's other loops.
        #[serde(default)]
        loops: Vec<Place>,
        file: PathBuf,
    },
    /// The new loops run whenever all the conditions hold.
    Optimized {
        place: Place,
        scop: String,
        #[serde(default)]
        loops: Vec<Place>,
        notes: Vec<String>,
        conditions: Vec<String>,
    },
    /// A SCoP keeps its loops.
    LeftAlone {
        place: Place,
        scop: String,
        #[serde(default)]
        loops: Vec<Place>,
        reason: String,
    },
    /// A loop is not part of any SCoP, because of what stands at this place.
    Refused {
        place: Place,
        /// Where the loop starts.
        #[serde(rename = "loop")]
        start: Place,
        reason: String,
    },
    /// The compilation fails, for a cause that has this exit status.
    Failed { status: u8, message: String },
}

/// In the order of the source. Without debug information, only the function is known.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub file: Option<String>,
    pub line: Option<u32>,
    pub function: String,
}

impl Event {
    pub fn place(&self) -> Option<&Place> {
        match self {
            Self::Exported { place, .. }
            | Self::Optimized { place, .. }
            | Self::LeftAlone { place, .. }
            | Self::Refused { start: place, .. } => Some(place),
            Self::Failed { .. } => None,
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(formatter, "{file}:{line}"),
            _ => formatter.write_str(&self.function),
        }
    }
}
