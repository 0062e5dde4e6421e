//! The protocol for one kernel: build everything, then run the programs in turns.

use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use itertools::Itertools;

use crate::Args;
use crate::builder::Builder;
use crate::kernels::Kernel;
use crate::output::Results;
use crate::process::{self, Unfinished};
use crate::report::{KernelReport, Measurement, Status};
use crate::toolchain::Toolchain;

/// Shorter runs are mostly the start of a process, and stopping them saves nothing.
const LEAST_CUTOFF: Duration = Duration::from_secs(1);

type Failure = (Status, String);

struct Run {
    results: Results,
    seconds: f64,
    elapsed: Duration,
    is_self_timed: bool,
}

/// What `--cutoff` knows of the peers' runs so far.
#[derive(Default)]
struct Lead {
    /// The least time that counts.
    seconds: Option<f64>,
    is_self_timed: bool,
}

impl Lead {
    fn add(&mut self, run: &Run) {
        self.seconds = Some(self.seconds.map_or(run.seconds, |best| best.min(run.seconds)));
        self.is_self_timed |= run.is_self_timed;
    }

    /// A peer that takes longer is far behind.
    fn bound(&self, args: &Args) -> Option<f64> {
        Some(self.seconds? * args.cutoff?)
    }

    /// A program that times itself is never stopped: the rest of its run may take any time.
    fn wall_clock_bound(&self, args: &Args) -> Option<Duration> {
        self.bound(args).filter(|_| !self.is_self_timed).map(Duration::from_secs_f64)
    }
}

pub fn measure(
    kernel: &Kernel,
    toolchain: &Toolchain,
    args: &Args,
    progress: impl Fn(&str),
) -> anyhow::Result<KernelReport> {
    let scratch = tempfile::tempdir()?;
    let builders = toolchain.builders_for(kernel);
    progress(&format!("building with {}", builders.iter().join(", ")));

    let mut measurements = BTreeMap::new();
    let mut programs = Vec::new();
    for builder in builders {
        let measurement: &mut Measurement = measurements.entry(builder).or_default();
        match toolchain.build(builder, kernel, scratch.path()) {
            Ok(program) => {
                measurement.compile_seconds = Some(program.compile_seconds);
                measurement.reused = program.is_reused;
                measurement.text_bytes = program.text_bytes();
                if args.build_only {
                    measurement.status = Status::NotRun;
                } else {
                    programs.push((builder, program.path));
                }
            }
            Err(error) => measurement.fail(Status::BuildFailed, format!("{error:#}")),
        }
    }

    // clang's first run is the reference for all others.
    programs.sort_by_key(|(builder, _)| *builder != Builder::Clang);
    let (mut reference, mut lead) = (None, Lead::default());
    let mut spent = BTreeMap::<_, Duration>::new();
    for round in 1..=args.runs {
        let mut times = Vec::new();
        for (builder, program) in &programs {
            let measurement = measurements.entry(*builder).or_default();
            let spent = spent.entry(*builder).or_default();
            if measurement.status.is_failure() || args.enough.is_some_and(|enough| *spent >= enough)
            {
                continue;
            }
            // A peer with a time keeps it. The reference and our own programs always run in full.
            let may_be_cut = *builder != Builder::Clang && !builder.is_ours();
            let is_behind = |bound| measurement.seconds.is_some_and(|own| own > bound);
            if may_be_cut && lead.bound(args).is_some_and(is_behind) {
                continue;
            }
            let cutoff = lead.wall_clock_bound(args).filter(|_| may_be_cut && round == 1);
            match run_once(program, kernel, args, cutoff) {
                Ok(run) => {
                    *spent += run.elapsed;
                    if *builder == Builder::Clang {
                        reference.get_or_insert_with(|| run.results.clone());
                    }
                    times.push(format!("{builder} {:.1} ms", run.seconds * 1e3));
                    record(measurement, &run, reference.as_ref());
                    if !builder.is_ours() && !measurement.status.is_failure() {
                        lead.add(&run);
                    }
                }
                Err((status, detail)) => measurement.fail(status, detail),
            }
        }
        if times.is_empty() {
            break;
        }
        progress(&format!("run {round}/{}: {}", args.runs, times.join(", ")));
        // No builder should always go first.
        programs.rotate_left(1);
    }
    Ok(KernelReport::new(kernel, measurements))
}

fn run_once(
    program: &Path,
    kernel: &Kernel,
    args: &Args,
    cutoff: Option<Duration>,
) -> Result<Run, Failure> {
    let mut command = Command::new(program);
    // A program may print its own name.
    command.arg0(&kernel.name);
    command.envs(args.threads.map(|threads| ("OMP_NUM_THREADS", threads.to_string())));
    let limit = cutoff.map_or(args.timeout, |cutoff| cutoff.max(LEAST_CUTOFF).min(args.timeout));
    let finished = process::run(&mut command, limit).map_err(|why| match why {
        Unfinished::CannotRun(error) => (Status::Crashed, format!("cannot run it: {error}")),
        Unfinished::TimedOut if limit < args.timeout => {
            (Status::CutOff, format!("after {limit:.1?}"))
        }
        Unfinished::TimedOut => (Status::TimedOut, format!("over {:?}", args.timeout)),
    })?;
    if finished.output.status.code().is_none() {
        return Err((Status::Crashed, finished.output.status.to_string()));
    }
    let (results, own_timing) = args.time_pattern.split(&finished.output);
    let seconds = own_timing.unwrap_or(finished.elapsed.as_secs_f64());
    Ok(Run { results, seconds, elapsed: finished.elapsed, is_self_timed: own_timing.is_some() })
}

fn record(measurement: &mut Measurement, run: &Run, reference: Option<&Results>) {
    measurement.add_run(run.seconds);
    let Some(reference) = reference else {
        return measurement.flag(Status::Unchecked, "clang's program gave no result".into());
    };
    if reference.status.success() && !run.results.status.success() {
        // A program that gave up early has no time worth comparing.
        measurement.fail(Status::Crashed, run.results.status.to_string());
    } else if let Some(difference) = run.results.difference_from(reference) {
        measurement.flag(Status::Differs, difference);
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::args::tests::parse;

    /// Measures three runs of a `main` with this body. `OURS` is defined only in our build, and
    /// `round` counts the runs of each program from 0.
    fn measure_main(body: &str, options: &str) -> KernelReport {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().display();
        let ours = dir.path().join("ours");
        // A child writes the script: a file that this process had open may be busy at exec.
        let script = r#"printf '#!/bin/sh\nshift\nexec clang-22 -DOURS=1 "$@"\n' >"$0""#;
        let mut writer = Command::new("sh");
        writer.args(["-c", &format!(r#"{script} && chmod +x "$0""#)]);
        assert!(writer.arg(&ours).status().unwrap().success());
        let source = format!(
            r#"#include <stdio.h>
            #include <stdlib.h>
            #include <unistd.h>
            #ifndef OURS
            #define OURS 0
            #endif
            int main(int argc, char **argv) {{
              FILE *log = fopen(OURS ? "{root}/ours.log" : "{root}/clang.log", "a");
              fputc('.', log);
              long round = ftell(log) - 1;
              {body}
            }}"#
        );
        fs::write(dir.path().join("k.c"), source).unwrap();

        let args = parse(&format!("{root}/k.c --peers clang {options}")).unwrap();
        let kernels = crate::kernels::find(&args.paths, &[]).unwrap();
        let toolchain = Toolchain::new(&args, &ours, Path::new("clang-22")).unwrap();
        measure(&kernels[0], &toolchain, &args, |_| {}).unwrap()
    }

    #[test]
    fn the_best_of_a_programs_own_timings_counts() {
        let body = r#"puts(argv[0]); printf("seconds: %d\n", OURS ? 2 + (round != 1) : 8);"#;
        let report = measure_main(body, "");
        let ours = &report.builders[&Builder::Ours];
        assert_eq!(ours.status, Status::Identical);
        assert_eq!(ours.run_seconds, [3.0, 2.0, 3.0]);
        assert!(ours.text_bytes.unwrap() > 0);
        assert_eq!(report.over_clang, Some(4.0));
    }

    #[test]
    fn the_wall_clock_times_a_silent_program() {
        let report = measure_main("usleep(20000);", "");
        assert!(report.builders[&Builder::Ours].seconds.unwrap() >= 0.02);
    }

    #[test]
    fn any_fault_of_ours_in_any_run_fails() {
        for (body, status) in [
            (r#"if (OURS && round == 1) puts("");"#, Status::Differs),
            ("if (OURS && round == 2) abort();", Status::Crashed),
            ("return OURS;", Status::Crashed),
            ("return 1 + OURS;", Status::Differs),
            (r#"_Static_assert(!OURS, "");"#, Status::BuildFailed),
            ("if (!OURS) abort();", Status::Unchecked),
        ] {
            let report = measure_main(body, "");
            assert_eq!(report.builders[&Builder::Ours].status, status, "{body}");
            assert!(!report.passed());
            assert_eq!(report.over_best_peer, None);
        }
    }

    #[test]
    fn a_slow_program_is_not_run_again() {
        let report = measure_main("if (!OURS) usleep(600000);", "--enough 0.5");
        assert_eq!(report.builders[&Builder::Clang].run_seconds.len(), 1);
        assert!(report.passed());
    }

    #[test]
    fn a_peer_far_behind_is_cut_off() {
        // The peers share a count of their runs, and clang is first.
        let report =
            measure_main("if (!OURS && round == 1) pause();", "--peers polly --cutoff 2 --runs 1");
        assert_eq!(report.builders[&Builder::Polly].status, Status::CutOff);
        assert_eq!(report.best_peer, Some(Builder::Clang));
    }

    #[test]
    fn a_peer_that_times_itself_is_not_cut_off_for_its_set_up() {
        let body = r#"int is_polly = !OURS && round == 1;
            if (is_polly) usleep(1500000);
            printf("seconds: %f\n", is_polly ? 0.001 : 0.002);"#;
        let report = measure_main(body, "--peers polly --cutoff 1 --runs 1");
        assert_eq!(report.best_peer, Some(Builder::Polly));
    }

    #[test]
    fn a_peer_far_behind_by_its_own_timing_runs_once() {
        for (seconds, runs) in [(5, 1), (3, 3)] {
            let body = format!(r#"printf("seconds: %d\n", round == 1 ? {seconds} : 2);"#);
            let report = measure_main(&body, "--peers polly --cutoff 2");
            let polly = &report.builders[&Builder::Polly];
            assert_eq!((polly.status, polly.run_seconds.len()), (Status::Identical, runs));
            assert_eq!(report.builders[&Builder::Clang].run_seconds.len(), 3);
        }
    }

    #[test]
    fn a_program_that_hangs_is_stopped() {
        let report = measure_main("if (OURS) pause();", "--timeout 5");
        assert_eq!(report.builders[&Builder::Ours].status, Status::TimedOut);
    }
}
