use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use jscop_ops::{Choice, Event, Place, PluginOptions};
use jscop_schema::to_json;

use crate::cc::Generation;
use crate::compiler::{self, Compilation};
use crate::documents;
use crate::status::Status;

/// Say what `cc` would do with each loop of a file, or why it would leave it alone.
#[derive(clap::Args)]
pub struct Args {
    file: PathBuf,
    /// Report as JSON.
    #[arg(long)]
    json: bool,
    /// More arguments for clang, which gets -O3 before them.
    #[arg(last = true)]
    clang_args: Vec<OsString>,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    generation: Generation,
}

pub fn run(args: Args) -> Result<Status> {
    args.choice.verify()?;
    let options = PluginOptions { choice: args.choice, ..args.generation.options() };
    let Compilation { status, events } = compiler::inspect(&args.file, &args.clang_args, options)?;
    documents::print(if args.json { to_json(&events) } else { describe(&events) })?;
    Ok(status)
}

/// What became of each loop, for people to read, in the order of the source.
pub fn describe(events: &[Event]) -> String {
    let mut entries: Vec<_> = events.iter().flat_map(entries).collect();
    entries.sort_by_key(|(place, _)| *place);
    entries.dedup();
    entries.iter().map(|(place, text)| format!("{place}: {text}\n")).collect()
}

fn entries(event: &Event) -> Vec<(&Place, String)> {
    let indented = |lines: &[String], indent: &str| {
        lines.iter().flat_map(|line| ["\n", indent, line]).collect::<String>()
    };
    let (place, scop, loops, fate, details) = match event {
        Event::Optimized { place, scop, loops, notes, conditions } => {
            let heading =
                if conditions.is_empty() { "" } else { "\n  The original loops run unless:" };
            let details = indented(notes, "  ") + heading + &indented(conditions, "    ");
            (place, scop, loops, "optimized", details)
        }
        Event::LeftAlone { place, scop, loops, reason } => {
            (place, scop, loops, "left alone", format!(": {reason}"))
        }
        Event::Refused { place, start, reason } => {
            let cause = if place == start { String::new() } else { format!(" because of {place}") };
            return vec![(start, format!("no SCoP{cause}: {reason}"))];
        }
        Event::Exported { .. } | Event::Failed { .. } => return Vec::new(),
    };
    let others = loops.iter().map(|other| (other, format!("part of {scop}, which is {fate}")));
    [(place, format!("{scop} is {fate}{details}"))].into_iter().chain(others).collect()
}
