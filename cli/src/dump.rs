use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use jscop_ops::PluginOptions;

use crate::compiler;
use crate::status::Status;

/// Print what one layer of detection finds in a source, .ll or .bc file.
#[derive(clap::Args)]
pub struct Args {
    /// control, early, values, branches, domains, idioms, memory, statements, guards or simplify.
    layer: String,
    file: PathBuf,
    /// Take the loops that `cc --force` and `export` take.
    #[arg(long)]
    force: bool,
    /// More arguments for clang, which gets -O3 before them.
    #[arg(last = true)]
    clang_args: Vec<OsString>,
}

pub fn run(args: &Args) -> Result<Status> {
    let options =
        PluginOptions { dump: Some(args.layer.clone()), force: args.force, ..Default::default() };
    Ok(compiler::inspect(&args.file, &args.clang_args, options)?.status)
}
