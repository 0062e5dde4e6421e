use std::path::PathBuf;

use anyhow::Result;
use jscop_ops::{Error, Input};
use jscop_schema::{BudgetOptions, to_json};

use crate::documents;
use crate::status::Status;

/// Decide whether a candidate computes what its original does.
#[derive(clap::Args)]
pub struct Args {
    original: PathBuf,
    candidate: PathBuf,
    /// Print the verdict as JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    budgets: BudgetOptions,
}

pub fn run(args: &Args) -> Result<Status> {
    let original = documents::read_jscop(&args.original)?;
    let candidate = documents::read_jscop(&args.candidate)?;
    let verdict =
        jscop_ops::validate(original, &candidate, &args.budgets.into()).map_err(|error| {
            let path = if matches!(error, Error::Invalid(Input::Original, _)) {
                &args.original
            } else {
                &args.candidate
            };
            anyhow::Error::new(error).context(documents::name(path))
        })?;
    documents::print(if args.json { to_json(&verdict) } else { format!("{verdict}\n") })?;
    Ok(Status::from(&verdict))
}
