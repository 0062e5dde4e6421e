use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jscop_ops::Budgets;
use jscop_schema::{BudgetOptions, to_json};
use serde::Serialize;

use crate::documents;
use crate::status::Status;

/// Check JSCoP files for shape and sense.
#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Print a JSON array with an object for each file.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    budgets: BudgetOptions,
}

#[derive(Serialize)]
struct Report {
    file: String,
    /// The exit status for this file alone.
    status: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    warnings: Vec<String>,
}

fn warnings(path: &Path, budgets: &Budgets) -> Result<Vec<String>> {
    let warnings = jscop_ops::lint(&documents::read_jscop(path)?, budgets);
    Ok(warnings.with_context(|| documents::name(path))?.iter().map(ToString::to_string).collect())
}

pub fn run(args: &Args) -> Result<Status> {
    let mut reports = Vec::new();
    for path in &args.files {
        let file = documents::name(path);
        let (status, error, warnings) = match warnings(path, &args.budgets.into()) {
            Ok(warnings) => (Status::DONE, None, warnings),
            Err(error) if args.json => {
                (Status::of(&error), Some(error.root_cause().to_string()), Vec::new())
            }
            Err(error) => (Status::report(&error), None, Vec::new()),
        };
        if !args.json && status == Status::DONE {
            warnings
                .iter()
                .for_each(|warning| eprintln!("polly-jscop: warning: {file}: {warning}"));
            documents::print(format!("{file}: ok\n"))?;
        }
        reports.push(Report { file, status: status.0, error, warnings });
    }
    if args.json {
        documents::print(to_json(&reports))?;
    }
    let occurs = |status: &Status| reports.iter().any(|report| report.status == status.0);
    Ok([Status::BAD_INPUT, Status::ILLEGAL, Status::UNKNOWN]
        .into_iter()
        .find(occurs)
        .unwrap_or(Status::DONE))
}
