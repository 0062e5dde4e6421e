//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use crate::builder::Builder;
use crate::output::{DEFAULT_TIME_PATTERN, TimePattern};

/// Time C programs against clang, Polly and Pluto, and check that the results are identical
#[derive(Debug, clap::Args)]
pub struct Args {
    /// C files, each with a main, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,

    /// Print the report as JSON
    #[arg(long)]
    pub(crate) json: bool,

    /// Timed runs of each program; the fastest counts
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) runs: u32,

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
            "--time-pattern no-group",
            "--time-pattern (",
        ] {
            assert!(parse(&format!("a.c {option}")).is_err(), "{option}");
        }
    }
}
