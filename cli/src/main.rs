//! `polly-jscop`: one module for each subcommand.

mod deps;
mod documents;
mod lint;
mod optimize;
mod schedulers;
mod schema;
mod serve;
mod show;
mod status;
mod validate;

use std::process::ExitCode;

use clap::Parser;

use crate::status::Status;

/// A polyhedral loop optimizer for LLVM that any scheduler can plug into.
#[derive(Parser)]
#[command(name = "polly-jscop", version, after_help = status::HELP)]
enum Command {
    Optimize(optimize::Args),
    Validate(validate::Args),
    Deps(deps::Args),
    Show(show::Args),
    Lint(lint::Args),
    Schema(schema::Args),
    Schedulers(schedulers::Args),
    Serve(serve::Args),
    #[command(name = jscop_server::WORKER_SUBCOMMAND, hide = true)]
    Worker,
}

fn main() -> ExitCode {
    let command = Command::parse();
    let outcome =
        jscop_ops::on_large_stack(|| run(command)).unwrap_or_else(|error| Err(error.into()));
    outcome.unwrap_or_else(|error| Status::report(&error)).into()
}

fn run(command: Command) -> anyhow::Result<Status> {
    match command {
        Command::Optimize(args) => optimize::run(args),
        Command::Validate(args) => validate::run(&args),
        Command::Deps(args) => deps::run(&args),
        Command::Show(args) => show::run(&args),
        Command::Lint(args) => lint::run(&args),
        Command::Schema(args) => schema::run(&args),
        Command::Schedulers(args) => schedulers::run(&args),
        Command::Serve(args) => serve::run(&args),
        Command::Worker => jscop_server::work().map(|()| Status::DONE),
    }
}
