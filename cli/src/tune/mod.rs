//! `tune`: searches legal schedules by measurement.
//!
//! `recipe` says how a schedule is made, `subject` finds new ones for a SCoP, `workshop` builds and
//! runs the program, `referee` compares its versions, `search` decides what to keep, and `journal`
//! lets a later run go on.

mod journal;
mod recipe;
mod referee;
mod report;
mod search;
mod subject;
mod workshop;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use jscop_bench::{DEFAULT_TIME_PATTERN, TimePattern, positive_seconds};
use jscop_schema::to_json;

pub use workshop::adjust;

use crate::documents;
use crate::status::Status;

/// Search for faster schedules by measurement, and save them for `cc --schedules`.
///
/// Each program's output and status must be those of the original loops. Its time is the sum of
/// the lines that match --time-pattern, or else that of the whole run.
#[derive(clap::Args)]
pub struct Args {
    /// The source file whose loops are tuned.
    file: PathBuf,
    /// The folder for the winners. A search that is run again goes on from there.
    #[arg(short, long, value_name = "DIR", default_value = "schedules")]
    output: PathBuf,
    /// A shell command that compiles FILE anew with `polly-jscop cc`, `c++` or `fc`, which $CC,
    /// $CXX and $FC are set to [default: FILE alone is built as $PROGRAM].
    #[arg(long, value_name = "COMMAND", conflicts_with = "clang_args")]
    build: Option<String>,
    /// A shell command that runs the program. Without --build and $PROGRAM, it must build it too
    /// [default: $PROGRAM].
    #[arg(long, value_name = "COMMAND")]
    run: Option<String>,
    /// Build FILE with `cc --parallel`. A build of your own says so itself.
    #[arg(long, conflicts_with = "build")]
    parallel: bool,
    /// How long to search.
    #[arg(long, value_name = "S", default_value = "60", value_parser = positive_seconds)]
    seconds: Duration,
    /// Stop after this many new schedules, if there is time for so many.
    #[arg(long, value_name = "N")]
    trials: Option<usize>,
    /// Seconds allowed for each build and each run. A trial that is losing is stopped sooner.
    #[arg(long, value_name = "S", default_value = "600", value_parser = positive_seconds)]
    timeout: Duration,
    /// Matches the line in which the program times itself; the first group is seconds.
    #[arg(long, value_name = "REGEX", default_value = DEFAULT_TIME_PATTERN)]
    time_pattern: TimePattern,
    /// Report as JSON.
    #[arg(long)]
    json: bool,
    /// More arguments for the compiler, which gets -O3 before them.
    #[arg(last = true)]
    clang_args: Vec<OsString>,
}

pub fn run(args: &Args) -> Result<Status> {
    jscop_bench::stop_children_on_interrupt();
    let report = search::search(args)?;
    documents::print(if args.json { to_json(&report) } else { report.to_string() })?;
    Ok(Status::DONE)
}
