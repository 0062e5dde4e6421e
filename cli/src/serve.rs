use std::path::PathBuf;

use anyhow::Result;

use crate::documents;
use crate::status::Status;

/// Run the optimizer as an HTTP service.
///
/// With POLLY_JSCOP_TOKEN set, requests must bear that token. Without it, the service listens on
/// loopback only.
#[derive(clap::Args)]
pub struct Args {
    /// HOST:PORT, where port 0 picks a free one [default: 127.0.0.1:7878].
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// The TOML file with limits and external schedulers [default: $POLLY_JSCOP_CONFIG].
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print the API's OpenAPI document, and exit.
    #[arg(long, exclusive = true)]
    print_openapi: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    if args.print_openapi {
        documents::print(jscop_server::openapi())?;
    } else {
        jscop_server::serve(args.listen.as_deref(), args.config.as_deref())?;
    }
    Ok(Status::DONE)
}
