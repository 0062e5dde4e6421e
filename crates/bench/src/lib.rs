//! `polly-jscop bench`: builds programs with us and with our peers, checks that the results
//! agree, and compares their times.

mod args;
mod builder;
mod cache;
mod chart;
pub mod corpus;
mod kernels;
mod measure;
mod output;
mod process;
mod report;
mod table;
mod toolchain;

use std::io::{self, Write};
use std::path::Path;

use anyhow::Context;

pub use args::{Args, positive_seconds};
pub use output::{DEFAULT_TIME_PATTERN, Results, TimePattern};
pub use process::{Unfinished, run as run_within, stop_children_on_interrupt};

use report::Report;
use toolchain::Toolchain;

/// Runs the benchmark and prints its report. `ours` is the `polly-jscop` binary.
///
/// Returns whether every program that we built gave exactly the output of clang's.
pub fn run(
    args: &Args,
    ours: &Path,
    clang: &Path,
    write_file: impl Fn(&Path, &[u8]) -> anyhow::Result<()>,
) -> anyhow::Result<bool> {
    let kernels = kernels::find(&args.paths, &args.compiler_args)?;
    let toolchain = Toolchain::new(args, ours, clang)?;
    process::stop_children_on_interrupt();

    let mut results = Vec::new();
    for (index, kernel) in kernels.iter().enumerate() {
        let progress = |step: &str| {
            eprintln!("[{}/{}] {}: {step}", index + 1, kernels.len(), kernel.name);
        };
        results.push(measure::measure(kernel, &toolchain, args, progress)?);
    }

    let report = Report::new(if args.build_only { 0 } else { args.runs }, args.threads, results);
    let text =
        if args.json { serde_json::to_string_pretty(&report)? } else { table::render(&report) };
    writeln!(io::stdout(), "{text}")?;
    if let Some(path) = &args.chart {
        let chart =
            chart::render(&report).context("no chart is drawn: no kernel has a speed-up")?;
        write_file(path, chart.as_bytes())?;
    }
    Ok(report.passed)
}
