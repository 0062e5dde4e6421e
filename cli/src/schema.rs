use anyhow::{Result, anyhow};
use jscop_schema::{json_schema, to_json};

use crate::documents;
use crate::status::Status;

/// Print the JSON Schema of JSCoP files, with every API body under `$defs`.
#[derive(clap::Args)]
pub struct Args {
    /// The type at the schema's root, such as ValidateRequest.
    #[arg(default_value = "Jscop")]
    name: String,
    /// The output is JSON in any case.
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let schema = json_schema(&args.name).map_err(|names| {
        anyhow!("there is no type `{}`; there are {}", args.name, names.join(", "))
    })?;
    documents::print(to_json(&schema))?;
    Ok(Status::DONE)
}
