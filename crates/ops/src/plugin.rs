//! How the plugin is told what to do, and how it tells what it did.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use jscop_schema::{BudgetOptions, Target};
use serde::{Deserialize, Serialize};

use crate::Choice;

/// The environment variable that holds the [`PluginOptions`] as JSON.
pub const PLUGIN_OPTIONS: &str = "POLLY_JSCOP_OPTIONS";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PluginOptions {
    /// Write each SCoP into this folder, and change nothing.
    pub export: Option<PathBuf>,
    /// Print what this layer of detection finds, and change nothing.
    pub dump: Option<String>,
    /// Take each SCoP's schedule from this folder.
    pub import: Option<PathBuf>,
    /// The same for the SCoPs that have a file there which fits; the others go to `choice`.
    pub schedules: Option<PathBuf>,
    pub choice: Choice,
    pub force: bool,
    pub trace: bool,
    /// The same, and say which version of the new loops runs.
    pub trace_versions: bool,
    /// Make the program run both versions of each nest, and abort if they differ.
    pub verify: bool,
    /// Mark loops for threads, and run marked loops on them.
    pub parallel: bool,
    pub clock: Clock,
    /// Change no loop, and make the program record how its loops run.
    pub profile_generate: bool,
    /// What such a program has recorded.
    pub profile_use: Option<PathBuf>,
    pub target: TargetOptions,
    /// Functions whose calls only print: they are kept, and run in the new order.
    pub debug_calls: Vec<String>,
    /// Fail, rather than warn, if the chosen scheduler or service gives no legal answer.
    pub strict: bool,
    pub budgets: BudgetOptions,
    /// Append each [`Event`] to this file, as a line of JSON.
    pub events: Option<PathBuf>,
}

/// Whether the program times the new loops against the original ones, and keeps the faster.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Clock {
    /// For the default scheduler's own choices.
    #[default]
    Auto,
    Off,
    /// For any schedule.
    Always,
    /// For any schedule, and each call takes either at random. This is for tests.
    Random,
}

/// Whether the program carries versions for wider vectors, and picks by its processor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Dispatch {
    /// In a build for baseline x86-64.
    #[default]
    Auto,
    Off,
    /// For any -march.
    Always,
}

/// What to assume of the machine in place of what the compile target says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct TargetOptions {
    /// Add versions for AVX2 and AVX-512, and have the program pick by its processor.
    #[cfg_attr(feature = "clap", arg(long, value_name = "WHEN", value_enum, default_value_t))]
    pub dispatch: Dispatch,
    /// The width of the vectors to use [default: from -march].
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub vector_bits: Option<u16>,
    /// The number of vector registers [default: from -march].
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub vector_registers: Option<u16>,
    /// The size of a core's first-level data cache [default: from -march].
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub l1_bytes: Option<u32>,
    /// The size of a core's second-level cache [default: from -march].
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub l2_bytes: Option<u32>,
}

impl TargetOptions {
    pub fn applied_to(self, target: Target) -> Target {
        Target {
            vector_bits: self.vector_bits.unwrap_or(target.vector_bits),
            vector_registers: self.vector_registers.unwrap_or(target.vector_registers),
            l1_bytes: self.l1_bytes.unwrap_or(target.l1_bytes),
            l2_bytes: self.l2_bytes.unwrap_or(target.l2_bytes),
            ..target
        }
    }

    pub fn verify(self) -> Result<(), String> {
        const CACHE_BYTES: RangeInclusive<u32> = 1 << 10..=1 << 30;
        let widened = |range: RangeInclusive<u16>| (*range.start()).into()..=(*range.end()).into();
        for (option, value, range) in [
            ("vector-bits", self.vector_bits.map(u32::from), widened(Target::VECTOR_BITS)),
            (
                "vector-registers",
                self.vector_registers.map(u32::from),
                widened(Target::VECTOR_REGISTERS),
            ),
            ("l1-bytes", self.l1_bytes, CACHE_BYTES),
            ("l2-bytes", self.l2_bytes, CACHE_BYTES),
        ] {
            if let Some(value) = value.filter(|value| !range.contains(value)) {
                let (least, most) = range.into_inner();
                return Err(format!("--{option} must be from {least} to {most}, not {value}"));
            }
        }
        Ok(())
    }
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
