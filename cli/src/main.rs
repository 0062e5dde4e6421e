//! `polly-jscop`: one module for each subcommand.

mod bench;
mod calibrate;
mod cc;
mod compiler;
mod deps;
mod doctor;
mod documents;
mod dump;
mod explain;
mod export;
mod import;
mod inputs;
mod lint;
mod manual;
mod openmp;
mod optimize;
mod plugin;
mod schedulers;
mod schema;
mod serve;
mod show;
mod status;
mod tune;
mod validate;

use std::process::ExitCode;
use std::sync::LazyLock;

use clap::{CommandFactory, Parser};

use crate::status::Status;

/// A polyhedral loop optimizer for LLVM that any scheduler can plug into.
#[derive(Parser)]
#[command(name = "polly-jscop", version, long_version = version(), after_help = status::HELP)]
enum Command {
    /// Compile C as clang does, with the loops optimized.
    Cc(cc::Args),
    /// Compile C++ as clang++ does, with the loops optimized.
    #[command(name = "c++")]
    Cxx(cc::Args),
    /// Compile Fortran as flang does, with the loops optimized.
    Fc(cc::Args),
    Explain(explain::Args),
    Export(export::Args),
    Dump(dump::Args),
    Import(import::Args),
    Optimize(optimize::Args),
    Validate(validate::Args),
    Deps(deps::Args),
    Show(show::Args),
    Lint(lint::Args),
    Schema(schema::Args),
    Schedulers(schedulers::Args),
    Serve(serve::Args),
    /// Time programs beside clang, Polly and Pluto, and compare their results.
    Bench(jscop_bench::Args),
    Calibrate(calibrate::Args),
    Tune(tune::Args),
    /// Print the plugin's path, for `clang -fpass-plugin=` and `opt -load-pass-plugin`.
    PluginPath,
    Doctor(doctor::Args),
    Completions(manual::CompletionsArgs),
    Man(manual::ManArgs),
    #[command(name = jscop_server::WORKER_SUBCOMMAND, hide = true)]
    Worker,
}

fn version() -> &'static str {
    static TEXT: LazyLock<String> = LazyLock::new(|| {
        let (own, llvm) = (env!("CARGO_PKG_VERSION"), env!("LLVM_VERSION"));
        format!("{own}\nLLVM {llvm}\nisl {}", jscop_ops::ISL_VERSION)
    });
    &TEXT
}

fn main() -> ExitCode {
    let command = Command::parse_from(cc::separate(std::env::args_os().collect()));
    let outcome =
        jscop_ops::on_large_stack(|| run(command)).unwrap_or_else(|error| Err(error.into()));
    outcome.unwrap_or_else(|error| Status::report(&error)).into()
}

fn run(command: Command) -> anyhow::Result<Status> {
    match command {
        Command::Cc(args) => cc::run(args, compiler::Language::C),
        Command::Cxx(args) => cc::run(args, compiler::Language::Cxx),
        Command::Fc(args) => cc::run(args, compiler::Language::Fortran),
        Command::Explain(args) => explain::run(args),
        Command::Dump(args) => dump::run(&args),
        Command::Export(args) => export::run(&args),
        Command::Import(args) => import::run(&args),
        Command::Bench(args) => bench::run(&args),
        Command::Calibrate(args) => calibrate::run(&args),
        Command::Tune(args) => tune::run(&args),
        Command::PluginPath => plugin::print_path(),
        Command::Optimize(args) => optimize::run(args),
        Command::Validate(args) => validate::run(&args),
        Command::Deps(args) => deps::run(&args),
        Command::Show(args) => show::run(&args),
        Command::Lint(args) => lint::run(&args),
        Command::Schema(args) => schema::run(&args),
        Command::Schedulers(args) => schedulers::run(&args),
        Command::Serve(args) => serve::run(&args),
        Command::Doctor(args) => doctor::run(&args),
        Command::Completions(args) => manual::completions(&args, Command::command()),
        Command::Man(args) => manual::man(&args, Command::command()),
        Command::Worker => jscop_server::work().map(|()| Status::DONE),
    }
}
