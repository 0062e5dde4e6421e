use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use jscop_ops::{Choice, Event, PluginOptions};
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
    documents::print(if args.json {
        to_json(&events)
    } else {
        events.iter().filter_map(describe).collect()
    })?;
    Ok(status)
}

/// Lines for people to read; `None` for an event that is not about a loop's fate.
pub fn describe(event: &Event) -> Option<String> {
    let indented = |lines: &[String], indent: &str| {
        lines.iter().flat_map(|line| [indent, line, "\n"]).collect::<String>()
    };
    let (place, text) = match event {
        Event::Optimized { place, scop, notes, conditions } => {
            let heading =
                if conditions.is_empty() { "" } else { "  The original loops run unless:\n" };
            (
                place,
                format!(
                    "{scop} is optimized\n{}{heading}{}",
                    indented(notes, "  "),
                    indented(conditions, "    ")
                ),
            )
        }
        Event::LeftAlone { place, scop, reason } => {
            (place, format!("{scop} is left alone: {reason}\n"))
        }
        Event::Refused { place, reason } => (place, format!("no SCoP: {reason}\n")),
        Event::Exported { .. } | Event::Failed { .. } => return None,
    };
    Some(format!("{place}: {text}"))
}
