mod discopop;
mod dot;
mod scops;
mod text;

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use jscop_schema::{Analysis, BudgetOptions, DependencesRequest, to_json};

use crate::documents;
use crate::status::Status;

/// Print a SCoP's dependences, and which of its loops are parallel.
#[derive(clap::Args)]
pub struct Args {
    /// JSCoP files, or C, C++, Fortran, .ll or .bc files.
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    analysis: Analysis,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// The same as `--format json`.
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// DiscoPoP's table of file ids. It is read if it exists, and files that it lacks are added.
    #[arg(long, value_name = "FileMapping.txt")]
    file_mapping: Option<PathBuf>,
    #[arg(short, long, default_value = "-")]
    output: PathBuf,
    /// More arguments for clang, which gets -O3 before them.
    #[arg(last = true)]
    clang_args: Vec<OsString>,
    #[command(flatten)]
    budgets: BudgetOptions,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    /// An object for one JSCoP file, and otherwise an array of them.
    Json,
    /// A graph of statements for Graphviz.
    Dot,
    /// DiscoPoP's dependence file.
    Discopop,
}

pub fn run(args: &Args) -> Result<Status> {
    let format = if args.json { Format::Json } else { args.format };
    ensure!(
        args.file_mapping.is_none() || format == Format::Discopop,
        "--file-mapping needs --format discopop"
    );
    let mut replies = Vec::new();
    for path in &args.inputs {
        for jscop in scops::read(path, &args.clang_args, args.budgets)? {
            let request = DependencesRequest { jscop, analysis: args.analysis };
            let reply = jscop_ops::dependences(request, &args.budgets.into());
            let reply = reply.with_context(|| documents::name(path))?;
            // These two formats cannot say that dependences are missing.
            if let (Some(reason), Format::Dot | Format::Discopop) = (&reply.reason, format) {
                return Err(jscop_ops::Error::Unknown(reason.clone()))
                    .context(documents::name(path));
            }
            if format == Format::Discopop {
                discopop::check_lines(&reply).with_context(|| documents::name(path))?;
            }
            replies.push(reply);
        }
    }
    let text = match (format, replies.as_slice()) {
        (Format::Text, _) => replies.iter().map(text::render).collect::<Vec<_>>().join("\n"),
        (Format::Json, [reply]) if !args.inputs.iter().any(|path| scops::is_program(path)) => {
            to_json(reply)
        }
        (Format::Json, _) => to_json(&replies),
        (Format::Dot, _) => replies.iter().map(dot::render).collect(),
        (Format::Discopop, _) => discopop::render(&replies, args.file_mapping.as_deref())?,
    };
    documents::write(&args.output, text.as_bytes())?;
    Ok(if replies.iter().any(|reply| reply.reason.is_some()) {
        Status::UNKNOWN
    } else {
        Status::DONE
    })
}
