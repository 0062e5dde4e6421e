//! `cc`, `c++` and `fc`: clang or flang with the plugin.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args as _;
use jscop_ops::{Choice, Clock, PluginOptions, TargetOptions};
use jscop_schema::BudgetOptions;

use crate::compiler::{self, Language};
use crate::openmp;
use crate::status::Status;

#[derive(clap::Args)]
#[command(override_usage = "polly-jscop cc [OPTIONS] CLANG_ARGS...")]
pub struct Args {
    #[command(flatten)]
    choice: Choice,
    /// Take the schedules that `tune` or you saved in this folder, where they fit.
    #[arg(long, value_name = "DIR")]
    schedules: Option<PathBuf>,
    /// Fail if the scheduler, the service or a saved file gives no legal answer, rather than warn.
    #[arg(long)]
    strict: bool,
    /// Change no loop, and make the program record how its loops run, in $POLLY_JSCOP_PROFILE or
    /// else polly-jscop.profile.
    #[arg(long, conflicts_with = "profile_use")]
    profile_generate: bool,
    #[command(flatten)]
    generation: Generation,
    /// Whatever clang takes. Loops are optimized from -O1 on.
    #[arg(last = true)]
    clang_args: Vec<OsString>,
}

/// The options of every command that generates code.
#[derive(clap::Args)]
pub struct Generation {
    /// Drop every threshold of profit and size, and no safety check.
    #[arg(long)]
    force: bool,
    /// Make the program print whether it runs the new or the original loops of each SCoP.
    #[arg(long)]
    trace: bool,
    /// The same, with the version of the new loops and its processor.
    #[arg(long)]
    trace_versions: bool,
    /// Make the program run each changed nest both ways, and abort if the results differ.
    #[arg(long)]
    verify: bool,
    /// Run loops on all cores, through the OpenMP runtime. Give it when linking too.
    #[arg(long)]
    parallel: bool,
    /// Have the program time its new loops against the original ones, and keep the faster.
    #[arg(long, value_name = "WHEN", value_enum, default_value_t)]
    clock: Clock,
    #[command(flatten)]
    profile: ProfileUse,
    #[command(flatten)]
    debug_calls: DebugCalls,
    #[command(flatten)]
    target: TargetOptions,
    #[command(flatten)]
    budgets: BudgetOptions,
}

#[derive(clap::Args)]
pub struct ProfileUse {
    /// Leave alone the loops that are cold in this profile, and fit the others to their recorded sizes.
    #[arg(long, value_name = "FILE")]
    pub profile_use: Option<PathBuf>,
}

/// It decides what is a SCoP, so `export` and `import` need the same.
#[derive(clap::Args)]
pub struct DebugCalls {
    /// A function that only prints, such as printf: its calls are kept, and run in the new order.
    #[arg(long = "debug-call", value_name = "FUNCTION")]
    pub functions: Vec<String>,
}

impl Generation {
    pub fn options(&self) -> PluginOptions {
        PluginOptions {
            force: self.force,
            trace: self.trace,
            trace_versions: self.trace_versions,
            verify: self.verify,
            parallel: self.parallel,
            clock: self.clock,
            profile_use: self.profile.profile_use.clone(),
            debug_calls: self.debug_calls.functions.clone(),
            target: self.target,
            budgets: self.budgets,
            ..PluginOptions::default()
        }
    }
}

/// Puts `--` after our own options, so that all the rest reaches clang as it is.
pub fn separate(mut words: Vec<OsString>) -> Vec<OsString> {
    if !words.get(1).is_some_and(|command| ["cc", "c++", "fc"].iter().any(|name| command == name)) {
        return words;
    }
    let ours = Args::augment_args(clap::Command::new("cc"));
    let mut end = 2;
    while let Some(word) = words.get(end).and_then(|word| word.to_str()?.strip_prefix("--")) {
        let (name, value) =
            word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        match ours.get_arguments().find(|option| option.get_long() == Some(name)) {
            Some(option) => {
                end += 1 + usize::from(option.get_action().takes_values() && value.is_none())
            }
            None if name == "help" && words.len() == 3 => return words,
            None => break,
        }
    }
    if end <= words.len() {
        words.insert(end, "--".into());
    }
    words
}

/// Becomes clang, so it returns only if that fails.
pub fn run(args: Args, language: Language) -> Result<Status> {
    args.choice.verify()?;
    let Args { choice, schedules, strict, profile_generate, .. } = args;
    let options =
        PluginOptions { choice, schedules, strict, profile_generate, ..args.generation.options() };
    let options = crate::tune::adjust(options, &args.clang_args)?;
    let mut arguments = args.clang_args;
    let mut command = compiler::command(language, &options, &arguments)?;
    if options.parallel {
        openmp::link(&command, &mut arguments);
    }
    Err(command.args(arguments).exec()).context("cannot run the compiler")
}

#[cfg(test)]
mod tests {
    fn separated(line: &str) -> String {
        let words = super::separate(line.split(' ').map(Into::into).collect());
        words.join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn only_leading_options_are_ours() {
        assert_eq!(
            separated("p cc --force --server u -O3 --trace"),
            "p cc --force --server u -- -O3 --trace"
        );
        assert_eq!(separated("p cc --server=u --version"), "p cc --server=u -- --version");
        assert_eq!(separated("p show --json x"), "p show --json x");
    }
}
