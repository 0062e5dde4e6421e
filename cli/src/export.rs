use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jscop_ops::{Event, PluginOptions};
use jscop_schema::{BudgetOptions, to_json};

use crate::cc::{DebugCalls, ProfileUse};
use crate::compiler::{self, Compilation};
use crate::status::Status;
use crate::{documents, explain};

/// Write each SCoP of a source, .ll or .bc file as a .jscop file.
#[derive(clap::Args)]
pub struct Args {
    file: PathBuf,
    /// The folder for the files.
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Report the files, and the loops that are no SCoPs, as JSON.
    #[arg(long)]
    json: bool,
    /// More arguments for clang, which gets -O3 before them.
    #[arg(last = true)]
    clang_args: Vec<OsString>,
    #[command(flatten)]
    budgets: BudgetOptions,
    #[command(flatten)]
    debug_calls: DebugCalls,
    #[command(flatten)]
    profile: ProfileUse,
}

/// Exports into `folder`, with source lines and variable names.
pub fn export(
    file: &Path,
    folder: &Path,
    clang_args: &[OsString],
    options: PluginOptions,
) -> Result<Compilation> {
    std::fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    compiler::inspect(file, clang_args, PluginOptions { export: Some(folder.into()), ..options })
}

pub fn run(args: &Args) -> Result<Status> {
    let debug_calls = args.debug_calls.functions.clone();
    let profile_use = args.profile.profile_use.clone();
    let options = PluginOptions {
        budgets: args.budgets,
        debug_calls,
        profile_use,
        ..PluginOptions::default()
    };
    let Compilation { status, events } =
        export(&args.file, &args.output, &args.clang_args, options)?;
    if args.json {
        documents::print(to_json(&events))?;
        return Ok(status);
    }
    for event in &events {
        match event {
            Event::Exported { file, .. } => documents::print(format!("{}\n", file.display()))?,
            _ => eprint!("{}", explain::describe(std::slice::from_ref(event))),
        }
    }
    Ok(status)
}
