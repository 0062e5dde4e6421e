use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use jscop_ops::PluginOptions;
use jscop_schema::to_json;

use crate::cc::Generation;
use crate::compiler::{self, Compilation};
use crate::documents;
use crate::status::Status;

/// Compile a file with the schedules in a folder, checking each.
#[derive(clap::Args)]
pub struct Args {
    file: PathBuf,
    /// The folder as `export` wrote it, edited.
    #[arg(long, value_name = "DIR")]
    from: PathBuf,
    /// A .ll, .bc, .s or .o file; `-` for IR on standard output.
    #[arg(short, long)]
    output: PathBuf,
    /// Report what became of each SCoP as JSON.
    #[arg(long)]
    json: bool,
    /// The arguments for clang that `export` was given.
    #[arg(last = true)]
    clang_args: Vec<OsString>,
    #[command(flatten)]
    generation: Generation,
}

pub fn run(args: &Args) -> Result<Status> {
    let is_stream = documents::is_stream(&args.output);
    ensure!(!(is_stream && args.json), "--json and `-o -` would both write to standard output");
    let stage: &[&str] = match args.output.extension().and_then(OsStr::to_str) {
        _ if is_stream => &["-S", "-emit-llvm"],
        Some("ll") => &["-S", "-emit-llvm"],
        Some("bc") => &["-c", "-emit-llvm"],
        Some("s") => &["-S"],
        Some("o") => &["-c"],
        _ => bail!("{}: the output must end in .ll, .bc, .s or .o", args.output.display()),
    };
    // clang deletes its output when it fails, and an earlier result must survive that.
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let built = scratch.path().join("output");
    let own: Vec<_> =
        stage.iter().map(OsStr::new).chain(["-o".as_ref(), built.as_os_str()]).collect();
    let options = PluginOptions { import: Some(args.from.clone()), ..args.generation.options() };
    let Compilation { status, events } =
        compiler::compile(&args.file, &own, &args.clang_args, options)?;
    if status == Status::DONE {
        documents::write(&args.output, &std::fs::read(&built).context("clang wrote no output")?)?;
    }
    if args.json {
        documents::print(to_json(&events))?;
    }
    Ok(status)
}
