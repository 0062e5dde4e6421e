use std::path::PathBuf;

use anyhow::{Context, Result};
use jscop_schema::{BudgetOptions, OptimizeRequest, Options, to_json};

use crate::documents;
use crate::status::Status;

/// Reschedule a SCoP, and check the result.
#[derive(clap::Args)]
pub struct Args {
    input: PathBuf,
    /// Where the rescheduled SCoP goes.
    #[arg(short, long, default_value = "-")]
    output: PathBuf,
    /// The scheduler's name [default: tuned].
    #[arg(long)]
    scheduler: Option<String>,
    /// Drop every threshold of profit and size, and no safety check.
    #[arg(long)]
    force: bool,
    /// Report as JSON.
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    budgets: BudgetOptions,
}

pub fn run(args: Args) -> Result<Status> {
    let jscop = documents::read_jscop(&args.input)?;
    let request = OptimizeRequest {
        jscop,
        scheduler: args.scheduler,
        options: Options { force: args.force },
    };
    let name = documents::name(&args.input);
    let mut reply = jscop_ops::optimize(request, &args.budgets.into()).context(name.clone())?;
    // With both on standard output, the report carries the SCoP, so that there is one document.
    if !(args.json && documents::is_stream(&args.output))
        && let Some(jscop) = reply.jscop.take()
    {
        documents::write(&args.output, to_json(&jscop).as_bytes())?;
    }
    if args.json {
        documents::print(to_json(&reply))?;
    } else {
        reply.notes.iter().for_each(|note| eprintln!("{name}: {note}"));
        eprintln!("{name}: {}", reply.verdict);
    }
    Ok(Status::from(&reply.verdict))
}
