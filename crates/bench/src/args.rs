//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use crate::builder::Builder;
use crate::output::{DEFAULT_TIME_PATTERN, TimePattern};

/// Time C and C++ programs against clang, Polly and Pluto, and check that the results are identical
#[derive(Debug, clap::Args)]
pub struct Args {
    /// C and C++ files, each with a main, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,

    /// Print the report as JSON
    #[arg(long)]
    pub(crate) json: bool,

    /// Timed runs of each program; the fastest counts
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) runs: u32,

    /// Run a program no more once its runs have taken this many seconds
    #[arg(long, value_name = "S", value_parser = positive_seconds)]
    pub(crate) enough: Option<Duration>,

    /// Run a peer no more once it has taken this many times the best peer's time
    #[arg(long, value_name = "FACTOR", value_parser = factor)]
    pub(crate) cutoff: Option<f64>,

    /// Build with everyone's option for threads, and run on this many
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) threads: Option<u32>,

    /// Keep the peers' programs in this folder, and reuse those whose sources are the same
    #[arg(long, value_name = "DIR")]
    pub(crate) cache: Option<PathBuf>,

    /// Run nothing: report only compile times and code sizes
    #[arg(long, conflicts_with = "chart")]
    pub(crate) build_only: bool,

    /// Draw the speed-ups into this SVG file
    #[arg(long, value_name = "FILE")]
    pub(crate) chart: Option<PathBuf>,

    /// Peers, separated by commas; clang is the reference and always runs [default: all installed]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub(crate) peers: Vec<Builder>,

    /// Pluto's polycc script [default: polycc, if it is on PATH]
    #[arg(long, value_name = "POLYCC")]
    pub(crate) pluto: Option<PathBuf>,

    /// Matches the line in which a program times itself; the first group is seconds
    #[arg(long, value_name = "REGEX", default_value = DEFAULT_TIME_PATTERN)]
    pub(crate) time_pattern: TimePattern,

    /// Seconds allowed for each compiler call and each run
    #[arg(long, value_name = "S", default_value = "120", value_parser = positive_seconds)]
    pub(crate) timeout: Duration,

    /// Given to every compiler, after -O3 -march=native; a C file named here is not timed itself
    #[arg(last = true, value_name = "COMPILER_ARGS")]
    pub(crate) compiler_args: Vec<OsString>,
}

fn factor(text: &str) -> Result<f64, &'static str> {
    let number = text.parse().ok();
    number
        .filter(|factor| (1.0..=1e6).contains(factor))
        .ok_or("expected a number from 1 to 1000000")
}

pub fn positive_seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .filter(|limit| !limit.is_zero())
        .ok_or("expected a positive number of seconds")
}

#[cfg(test)]
pub(crate) mod tests {
    use clap::Parser;

    use super::*;

    #[derive(Parser)]
    struct Cli {
        #[command(flatten)]
        args: Args,
    }

    pub(crate) fn parse(line: &str) -> Result<Args, clap::Error> {
        let words = ["bench"].into_iter().chain(line.split_whitespace());
        Cli::try_parse_from(words).map(|cli| cli.args)
    }

    #[test]
    fn compiler_arguments_follow_the_double_dash() {
        let args = parse("a.c dir --peers polly,pluto-gcc -- -O2 --json").unwrap();
        assert_eq!(args.paths.len(), 2);
        assert_eq!(args.peers, [Builder::Polly, Builder::PlutoGcc]);
        assert_eq!(args.compiler_args, ["-O2", "--json"]);
        assert!(!args.json);
    }

    #[test]
    fn meaningless_values_are_refused() {
        for option in [
            "--runs 0",
            "--timeout 0",
            "--timeout inf",
            "--peers ours",
            "--threads 0",
            "--cutoff 0.5",
            "--time-pattern no-group",
            "--time-pattern (",
        ] {
            assert!(parse(&format!("a.c {option}")).is_err(), "{option}");
        }
    }
}
