//! `calibrate`: the cost model's forecasts beside measurements, on the corpus of `jscop-bench`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::num::NonZeroU32;
use std::path::Path;

use anyhow::{Result, ensure};
use itertools::Itertools;
use jscop_bench::corpus::{self, Nest, Shape};
use jscop_ops::{Budgets, Clock, Event, PluginOptions};
use jscop_schema::{Jscop, Processor, to_json};
use serde::Serialize;

use crate::status::Status;
use crate::{compiler, documents, export};

const NESTS_IN_A_FILE: usize = 12;
/// With the second, code that is the same in both versions lies alike in the cache.
const FLAGS: [&str; 2] = ["-O3", "-falign-functions=64"];
/// A forecast counts as right within this factor.
const TOLERANCE: f64 = 1.5;

/// Time a corpus of loop nests at many shapes, and set the expected gains beside the measured ones.
#[derive(clap::Args)]
pub struct Args {
    /// The nests that the cost model was fitted to, or the others.
    #[arg(long, value_enum, default_value = "held-out")]
    part: Part,
    /// Only the nests whose names start with one of these.
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// Run the best schedule at every shape, as `cc --force` does.
    #[arg(long)]
    force: bool,
    /// As for `cc`. Without the clock, the model alone decides.
    #[arg(long, value_name = "WHEN", value_enum, default_value = "off")]
    clock: Clock,
    /// Take the mean of so many calls, in which the clock has to learn, in place of the best time.
    #[arg(long, value_name = "N")]
    calls: Option<NonZeroU32>,
    /// Give each case as JSON, and no summary.
    #[arg(long)]
    json: bool,
    /// More arguments for clang, which gets -O3 before them.
    #[arg(last = true)]
    clang_args: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Part {
    Fitted,
    HeldOut,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Case {
    nest: String,
    #[serde(flatten)]
    shape: Shape,
    clang_seconds: f64,
    /// `None` if the nest is not one SCoP whose sizes have the source's names.
    expected: Option<f64>,
    measured: f64,
    is_alike: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let (folder, clang) = (tempfile::tempdir()?, compiler::clang()?);
    corpus::build_driver(folder.path(), &clang)?;
    let mut nests = corpus::nests();
    nests.retain(|nest| {
        let is_named = args.only.iter().any(|start| nest.name.starts_with(start));
        nest.is_held_out == (args.part == Part::HeldOut) && (is_named || args.only.is_empty())
    });
    ensure!(!nests.is_empty(), "that part of the corpus has no such nest");
    let mut cases = Vec::new();
    for some in nests.chunks(NESTS_IN_A_FILE) {
        cases.extend(measure(some, folder.path(), &clang, args)?);
    }
    cases.retain(|case| case.clang_seconds > 0.0 || !case.is_alike);
    documents::print(if args.json { to_json(&cases) } else { summary(&cases) })?;
    Ok(if cases.iter().all(|case| case.is_alike) { Status::DONE } else { Status::ILLEGAL })
}

fn measure(nests: &[Nest], folder: &Path, clang: &Path, args: &Args) -> Result<Vec<Case>> {
    let (file, object) = (folder.join("nests.c"), folder.join("nests.o"));
    fs::write(&file, corpus::source(nests))?;
    let flags = [&FLAGS.map(String::from), &args.clang_args[..]].concat();
    let arguments = flags.iter().map(OsString::from).collect_vec();
    let options =
        PluginOptions { force: args.force, clock: args.clock, ..PluginOptions::default() };
    let own = ["-c".as_ref(), "-o".as_ref(), object.as_os_str()];
    let built = compiler::compile(&file, &own, &arguments, options)?;
    let exported =
        export::export(&file, &folder.join("scops"), &arguments, PluginOptions::default())?;
    ensure!([built.status, exported.status] == [Status::DONE; 2], "the corpus does not compile");

    let mut timings = corpus::time(nests, [&file, &object], clang, &flags, args.calls)?.into_iter();
    let mut cases = Vec::new();
    for nest in nests {
        let is_own = |event: &&Event| event.place().is_some_and(|at| at.function == nest.name);
        let is_changed =
            built.events.iter().filter(is_own).any(|own| matches!(own, Event::Optimized { .. }));
        let files = exported.events.iter().filter(is_own).filter_map(|event| match event {
            Event::Exported { file, .. } => jscop_ops::read_jscop_file(file).ok(),
            _ => None,
        });
        let gains = match is_changed {
            true => files.exactly_one().ok().and_then(|file| expected(file, nest, args.force)),
            false => Some(vec![1.0; nest.shapes.len()]),
        };
        for ((position, shape), timing) in nest.shapes.iter().enumerate().zip(&mut timings) {
            cases.push(Case {
                nest: nest.name.clone(),
                shape: *shape,
                clang_seconds: timing.seconds[0],
                expected: gains.as_ref().map(|gains| gains[position]),
                measured: timing.seconds[0] / timing.seconds[1],
                is_alike: timing.is_alike,
            });
        }
    }
    Ok(cases)
}

/// The widest that this machine is.
fn host() -> Option<Processor> {
    #[cfg(target_arch = "x86_64")]
    for (processor, is_it) in [
        (Processor::Avx512, is_x86_feature_detected!("avx512vl")),
        (Processor::Avx2, is_x86_feature_detected!("avx2")),
    ] {
        if is_it {
            return Some(processor);
        }
    }
    None
}

fn expected(file: Jscop, nest: &Nest, force: bool) -> Option<Vec<f64>> {
    let case = |shape: &Shape| {
        let sizes = shape.sizes.into_iter().chain(shape.pitch).map(i128::from);
        let values: BTreeMap<_, _> = ["n", "m", "l", "pitch"].into_iter().zip(sizes).collect();
        (values, shape.taken.unwrap_or(0.0))
    };
    let cases = nest.shapes.iter().map(case).collect_vec();
    let work = || jscop_ops::expected_gains(file, force, host(), &cases, &Budgets::default());
    jscop_ops::on_large_stack(work).ok()?.ok()
}

impl Case {
    fn is_foreseen(&self) -> bool {
        self.expected.is_some_and(|gain| (gain / self.measured).ln().abs() <= TOLERANCE.ln())
    }
}

fn summary(cases: &[Case]) -> String {
    let row = |name: &str, cases: &[Case]| {
        let count = cases.len() as f64;
        let share = |test: &dyn Fn(&Case) -> bool| {
            100.0 * cases.iter().filter(|case| test(case)).count() as f64 / count
        };
        let mean = (cases.iter().map(|case| case.measured.ln()).sum::<f64>() / count).exp();
        let least = cases.iter().map(|case| case.measured).fold(f64::INFINITY, f64::min);
        format!(
            "{name:20} {:6} {mean:6.2} {least:6.2} {:11.1}% {:10.1}% {:9.1}%\n",
            cases.len(),
            share(&|case| case.measured < 0.95),
            share(&|case| case.measured < 0.8),
            share(&Case::is_foreseen),
        )
    };
    let mut text =
        "nest                  cases   mean  least   under 0.95x  under 0.8x   foreseen\n"
            .to_owned();
    cases.chunk_by(|a, b| a.nest == b.nest).for_each(|own| text += &row(&own[0].nest, own));
    text += &row("all", cases);
    let wrong = cases.iter().filter(|case| !case.is_alike).map(|case| &case.nest).dedup();
    wrong.fold(text, |text, nest| format!("{text}{nest} gives other results than clang's build\n"))
}
