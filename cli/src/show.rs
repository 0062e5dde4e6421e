use std::path::PathBuf;

use anyhow::{Context, Result};
use jscop_ops::Budgets;
use jscop_schema::to_json;

use crate::documents;
use crate::status::Status;

/// Print a SCoP's loops as C, with their parallel and vector marks.
#[derive(clap::Args)]
pub struct Args {
    input: PathBuf,
    /// Print a JSON object with the text under `code`.
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let file = documents::read_jscop(&args.input)?;
    let code =
        jscop_ops::show(file, &Budgets::default()).with_context(|| documents::name(&args.input))?;
    documents::print(if args.json { to_json(&serde_json::json!({ "code": code })) } else { code })?;
    Ok(Status::DONE)
}
