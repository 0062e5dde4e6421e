//! Builds and runs the user's program with one set of schedules or another.
//!
//! The user's own build calls `polly-jscop cc`, which learns from the environment what to do with
//! the file that is being tuned. So the flags are always those of the real build.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use jscop_bench::{Results, Unfinished};
use jscop_ops::PluginOptions;
use jscop_schema::{Jscop, to_json};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::Args;
use crate::compiler::Language;
use crate::inputs::NO_CCACHE;

const ORDER_VARIABLE: &str = "POLLY_JSCOP_TUNING";
const PROGRAM_VARIABLE: &str = "PROGRAM";
/// How much of a failing command's output is shown.
const LAST_LINES: usize = 10;

/// What a search asks of `cc`.
#[derive(Serialize, Deserialize)]
struct Order {
    source: PathBuf,
    folder: PathBuf,
    /// Export the SCoPs into the folder, and leave their loops alone.
    is_export: bool,
}

impl Order {
    fn scops(&self) -> PathBuf {
        self.folder.join("scops")
    }

    fn program(&self) -> PathBuf {
        self.folder.join("program")
    }

    /// `cc` makes this file, to show that the source was compiled. It says whether with threads.
    fn receipt(&self) -> PathBuf {
        self.folder.join("compiled")
    }
}

/// The options for a compilation that a search may have asked for.
pub fn adjust(options: PluginOptions, arguments: &[OsString]) -> Result<PluginOptions> {
    let Some(order) = env::var_os(ORDER_VARIABLE) else { return Ok(options) };
    let order: Order = serde_json::from_slice(order.as_encoded_bytes()).context(ORDER_VARIABLE)?;
    if !arguments.iter().any(|word| fs::canonicalize(word).is_ok_and(|path| path == order.source)) {
        return Ok(options);
    }
    fs::write(order.receipt(), options.parallel.to_string()).context(ORDER_VARIABLE)?;
    let (export, schedules) =
        if order.is_export { (Some(order.scops()), None) } else { (None, Some(order.scops())) };
    Ok(PluginOptions { export, schedules, strict: true, ..options })
}

/// By the names of their files.
pub type Schedules = BTreeMap<String, Jscop>;

/// The program with some schedules.
pub struct Version {
    pub schedules: Schedules,
    order: Order,
    _folder: TempDir,
}

impl Version {
    pub fn is_parallel(&self) -> bool {
        fs::read_to_string(self.order.receipt()).is_ok_and(|text| text.parse() == Ok(true))
    }

    pub fn exported(&self) -> Result<Schedules> {
        let read = |entry: std::io::Result<fs::DirEntry>| {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            Ok((name, jscop_ops::read_jscop_file(&entry.path())?))
        };
        fs::read_dir(self.order.scops())?.map(read).collect()
    }
}

pub struct Run {
    pub results: Results,
    /// By the program's own account, if it gives one.
    pub seconds: f64,
    pub elapsed: Duration,
}

pub struct Workshop<'a> {
    args: &'a Args,
    source: PathBuf,
    scratch: PathBuf,
    /// The folder of the version that the user's build made last.
    built: PathBuf,
    pub longest_build: Duration,
}

impl<'a> Workshop<'a> {
    /// An interrupt leaves `scratch` behind, and the next search clears it.
    pub fn new(args: &'a Args, source: PathBuf, scratch: &Path) -> Result<Self> {
        let scratch = std::path::absolute(scratch)?;
        let _ = fs::remove_dir_all(&scratch);
        fs::create_dir_all(&scratch)
            .with_context(|| format!("cannot make {}", scratch.display()))?;
        Ok(Self { args, source, scratch, built: PathBuf::new(), longest_build: Duration::ZERO })
    }

    /// `None` for the original loops, whose build exports them.
    pub fn version(&self, schedules: Option<Schedules>) -> Result<Version> {
        let folder = tempfile::tempdir_in(&self.scratch)?;
        let (source, is_export) = (self.source.clone(), schedules.is_none());
        let order = Order { source, folder: folder.path().into(), is_export };
        fs::create_dir(order.scops())?;
        let schedules = schedules.unwrap_or_default();
        for (name, jscop) in &schedules {
            fs::write(order.scops().join(name), to_json(jscop))?;
        }
        Ok(Version { schedules, order, _folder: folder })
    }

    /// Does nothing if the version is still there.
    pub fn build(&mut self, Version { order, .. }: &Version, limit: Duration) -> Result<()> {
        let mut command = match (&self.args.build, &self.args.run) {
            _ if order.program().exists() || self.built == order.folder => return Ok(()),
            (Some(build), _) => shell(build),
            (None, Some(run)) if !run.contains(PROGRAM_VARIABLE) => return Ok(()),
            (None, _) => {
                let mut command = Command::new(env::current_exe()?);
                command.arg(Language::of(&self.source).subcommand());
                command.args(self.args.parallel.then_some("--parallel"));
                command.arg("-O3").arg(&self.source);
                command.args(&self.args.clang_args).arg("-lm").arg("-o").arg(order.program());
                command
            }
        };
        self.built = PathBuf::new();
        let (_, elapsed) = execute("the build", &mut command, order, limit)?;
        (self.built, self.longest_build) = (order.folder.clone(), self.longest_build.max(elapsed));
        Ok(())
    }

    pub fn build_and_run(&mut self, version: &Version, limit: Duration) -> Result<Run> {
        self.build(version, limit)?;
        self.run(version, limit)
    }

    /// The version must have been built.
    pub fn run(&self, Version { order, .. }: &Version, limit: Duration) -> Result<Run> {
        let mut command = match &self.args.run {
            Some(run) => shell(run),
            None if order.program().exists() => Command::new(order.program()),
            None => bail!("the build did not make ${PROGRAM_VARIABLE}; say with --run what to run"),
        };
        let (output, elapsed) = execute("the run", &mut command, order, limit)?;
        ensure!(
            order.receipt().exists(),
            "{} was not compiled by `polly-jscop cc`. The build must use $CC, $CXX or $FC, \
             and compile the file every time, as `make -B` does",
            self.args.file.display()
        );
        let (results, seconds) = self.args.time_pattern.split(&output);
        Ok(Run { results, seconds: seconds.unwrap_or(elapsed.as_secs_f64()), elapsed })
    }
}

impl Drop for Workshop<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.scratch);
    }
}

fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", line]);
    command
}

fn execute(
    what: &str,
    command: &mut Command,
    order: &Order,
    limit: Duration,
) -> Result<(Output, Duration)> {
    let ours = env::current_exe()?.parent().map(Path::to_owned);
    let others = env::var_os("PATH").unwrap_or_default();
    command.env("PATH", env::join_paths(ours.into_iter().chain(env::split_paths(&others)))?);
    for (variable, language) in
        [("CC", Language::C), ("CXX", Language::Cxx), ("FC", Language::Fortran)]
    {
        command.env(variable, format!("polly-jscop {}", language.subcommand()));
    }
    command.env(ORDER_VARIABLE, serde_json::to_string(order)?);
    // A cache cannot see the order, and would give one object for every trial.
    command.env(NO_CCACHE, "1");
    command.env(PROGRAM_VARIABLE, order.program());
    let finished = match jscop_bench::run_within(command, limit) {
        Ok(finished) => finished,
        Err(Unfinished::CannotRun(error)) => bail!("{what} cannot start: {error}"),
        Err(Unfinished::TimedOut) => bail!("{what} took over {:.1} s", limit.as_secs_f64()),
    };
    let Output { status, stderr, .. } = &finished.output;
    let complaint = String::from_utf8_lossy(stderr);
    let skipped = complaint.lines().count().saturating_sub(LAST_LINES);
    let last: String = complaint.lines().skip(skipped).flat_map(|line| ["\n    ", line]).collect();
    ensure!(status.success(), "{what} ended with {status}{last}");
    Ok((finished.output, finished.elapsed))
}
