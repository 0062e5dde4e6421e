use std::path::PathBuf;

use anyhow::{Context, Result};
use jscop_schema::{BudgetOptions, to_json};

use crate::documents;
use crate::status::Status;

/// Print a SCoP's loops as C, with their parallel and vector marks.
#[derive(clap::Args)]
pub struct Args {
    input: PathBuf,
    /// Print a JSON object with the text under `code`.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    budgets: BudgetOptions,
}

pub fn run(args: &Args) -> Result<Status> {
    let file = documents::read_jscop(&args.input)?;
    let code = jscop_ops::show(file, &args.budgets.into())
        .with_context(|| documents::name(&args.input))?;
    documents::print(if args.json { to_json(&serde_json::json!({ "code": code })) } else { code })?;
    Ok(Status::DONE)
}
