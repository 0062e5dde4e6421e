//! The search: one SCoP's schedule changes at a time, and stays if it wins a duel.
//!
//! The folder always holds the best schedules so far, so an interrupt loses one trial at most.

use std::fs;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use itertools::Itertools;
use jscop_ops::{Analysed, Budgets, Originals};
use jscop_schema::to_json;
use xxhash_rust::xxh3::xxh3_64;

use super::Args;
use super::journal::{Journal, Trial};
use super::referee::Referee;
use super::report::{Report, Winner};
use super::subject::{Candidate, Subject};
use super::workshop::{Schedules, Version, Workshop};
use crate::documents;

/// A smaller gain is taken for noise.
const LEAST_GAIN: f64 = 1.03;

struct Search<'a> {
    args: &'a Args,
    start: Instant,
    referee: Referee<'a>,
}

pub fn search(args: &Args) -> Result<Report> {
    let (start, name) = (Instant::now(), args.file.display());
    let source = fs::canonicalize(&args.file).with_context(|| name.to_string())?;
    let own_file = |prefix: &str, suffix: &str| {
        let name = source.file_name().unwrap_or_default().display();
        args.output.join(format!("{prefix}{name}{suffix}"))
    };
    let journal = Journal(own_file("", ".trials.jsonl"));
    let workshop = Workshop::new(args, source.clone(), &own_file(".", ".scratch"))?;
    let original = workshop.version(None)?;
    let (referee, seconds) = Referee::new(workshop, &original, args.timeout)?;
    let mut originals = Originals::default();
    let subject = |(name, jscop)| Subject::new(name, jscop, original.is_parallel(), &mut originals);
    let mut subjects = original.exported()?.into_iter().map(subject).collect_vec();
    ensure!(!subjects.is_empty(), "{name} has no SCoP; `polly-jscop explain` says why");

    let mut search = Search { args, start, referee };
    search.say(&format!("the original loops take {seconds:.4} s"));
    if !search.referee.compares_output() {
        search.say("warning: the program prints no result, so only its status is compared");
    }
    let default = search.referee.workshop.version(Some(Schedules::new()))?;
    let default_seconds = search.referee.measure_default(&default, &original)?;
    search.say(&format!("the default schedules take {default_seconds:.4} s"));
    let mut report = Report {
        original_seconds: seconds,
        default_seconds,
        seconds: default_seconds,
        ..Report::default()
    };
    for trial in journal.read() {
        if let Some(subject) = subjects.iter_mut().find(|own| search.setup(own) == trial.setup) {
            subject.learn(&trial);
            report.earlier_trials += 1;
        }
    }
    let mut best = search.resume(&subjects, &default, &mut report)?;
    search.explore(&mut subjects, &default, &mut best, &journal, &mut report)?;
    search.conclude(&default, best, report)
}

impl Search<'_> {
    fn say(&self, text: &str) {
        eprintln!("[{:5.1} s] {text}", self.start.elapsed().as_secs_f64());
    }

    fn setup(&self, Subject { original, .. }: &Subject) -> String {
        let Args { build, run, parallel, clang_args, .. } = self.args;
        let scop = (&original.name, &original.fingerprint, original.target);
        let all = (env!("PLUGIN_HASH"), scop, build, run, parallel, clang_args);
        format!("{:016x}", xxh3_64(to_json(&all).as_bytes()))
    }

    /// The schedules that are in the folder, if they fit and beat the default.
    fn resume(
        &mut self,
        subjects: &[Subject],
        default: &Version,
        report: &mut Report,
    ) -> Result<Option<Version>> {
        if report.earlier_trials > 0 {
            self.say(&format!("going on after {} earlier trials", report.earlier_trials));
        }
        let mut saved = Schedules::new();
        for Subject { file_name, original, .. } in subjects {
            let path = self.args.output.join(file_name);
            let fitted = |file| {
                let budgets = Budgets::default();
                let original = Analysed::new(original.clone(), &budgets).ok()?;
                let file = jscop_ops::carried_over(file, &original, &budgets).ok()?.jscop;
                original.check(&file, &budgets).is_ok().then_some(file)
            };
            match jscop_ops::read_jscop_file(&path).ok().and_then(fitted) {
                Some(file) => drop(saved.insert(file_name.clone(), file)),
                None => self.set_aside(file_name, "it does not fit the source")?,
            }
        }
        if saved.is_empty() {
            return Ok(None);
        }
        let saved = self.referee.workshop.version(Some(saved))?;
        self.confirm(saved, default, 1.0, report)
    }

    /// The version, if it beats the default. If not, its files leave the folder's use.
    fn confirm(
        &mut self,
        best: Version,
        default: &Version,
        gain: f64,
        report: &mut Report,
    ) -> Result<Option<Version>> {
        let reason = match self.referee.duel([&best, default], gain) {
            Ok(([seconds, default_seconds], wins)) => {
                report.default_seconds = default_seconds;
                if wins {
                    report.seconds = seconds;
                    return Ok(Some(best));
                }
                "it is no faster than the default".into()
            }
            Err(error) => format!("{error:#}"),
        };
        report.seconds = report.default_seconds;
        best.schedules.keys().try_for_each(|name| self.set_aside(name, &reason))?;
        Ok(None)
    }

    /// The file may be the user's own work, so it is never deleted.
    fn set_aside(&self, name: &str, reason: &str) -> Result<()> {
        let path = self.args.output.join(name);
        if path.exists() {
            let mut names = (1..).map(|number| path.with_extension(format!("old{number}")));
            let aside = names.find(|aside| !aside.exists()).expect("numbers never end");
            fs::rename(&path, &aside).with_context(|| format!("cannot move {}", path.display()))?;
            self.say(&format!("{} is moved to {}: {reason}", path.display(), aside.display()));
        }
        Ok(())
    }

    fn explore(
        &mut self,
        subjects: &mut [Subject],
        default: &Version,
        best: &mut Option<Version>,
        journal: &Journal,
        report: &mut Report,
    ) -> Result<()> {
        let (mut originals, mut rng) =
            (Originals::default(), Rng::with_seed(report.earlier_trials as u64));
        while self.args.trials.is_none_or(|most| report.trials < most) {
            // Time for this trial, and for a duel: its own, or the last one.
            let needed = self.referee.time_needed().min(self.args.seconds / 3);
            let left = self.args.seconds.saturating_sub(self.start.elapsed() + needed);
            let Some(subject) = choose(subjects, &mut rng).filter(|_| !left.is_zero()) else {
                break;
            };
            let deadline = Instant::now() + left.min(self.args.timeout);
            let Some(candidate) = subject.next(&mut originals, &mut rng, deadline) else {
                continue;
            };
            let trial = self.trial(subject, candidate, default, best, report)?;
            journal.add(&trial)?;
            subject.learn(&trial);
        }
        Ok(())
    }

    fn trial(
        &mut self,
        subject: &Subject,
        Candidate { recipe, digest, mut jscop }: Candidate,
        default: &Version,
        best: &mut Option<Version>,
        report: &mut Report,
    ) -> Result<Trial> {
        let holder = best.as_ref().unwrap_or(default);
        jscop.tuned_by = Some(recipe.to_string());
        let (text, mut schedules) = (to_json(&jscop), holder.schedules.clone());
        schedules.insert(subject.file_name.clone(), jscop);
        let challenger = self.referee.workshop.version(Some(schedules))?;
        let outcome = self.referee.measure(&challenger).and_then(|seconds| {
            if seconds * LEAST_GAIN < report.seconds {
                self.referee.duel([&challenger, holder], LEAST_GAIN)
            } else {
                Ok(([seconds, report.seconds], false))
            }
        });
        report.trials += 1;
        let (time, is_kept, news) = match outcome {
            Ok(([seconds, held], wins)) => {
                report.seconds = if wins { seconds } else { held };
                let news = format!("{seconds:.4} s{}", if wins { ", the best so far" } else { "" });
                (Ok(subject.kept * seconds / held.max(f64::MIN_POSITIVE)), wins, news)
            }
            Err(error) => {
                report.failed_trials += 1;
                (Err(format!("{error:#}")), false, format!("dropped: {error:#}"))
            }
        };
        if is_kept {
            documents::write(&self.args.output.join(&subject.file_name), text.as_bytes())?;
            *best = Some(challenger);
        }
        self.say(&format!("trial {}, {}, {recipe}: {news}", report.trials, subject.original.name));
        Ok(Trial { setup: self.setup(subject), recipe, digest, time, is_kept })
    }

    fn conclude(
        &mut self,
        default: &Version,
        best: Option<Version>,
        mut report: Report,
    ) -> Result<Report> {
        let confirm = |best| self.confirm(best, default, LEAST_GAIN.sqrt(), &mut report);
        let best = best.map(confirm).transpose()?.flatten();
        if best.is_none() {
            report.default_seconds = report.seconds;
        }
        let best = best.as_ref().unwrap_or(default);
        // What the user's build leaves behind must not be some loser.
        self.referee.workshop.build(best, self.args.timeout)?;
        for (file_name, jscop) in &best.schedules {
            let file = self.args.output.join(file_name);
            report.winners.push(Winner { file, recipe: jscop.tuned_by.clone() });
        }
        Ok(report)
    }
}

/// At random, by their weights.
fn choose<'a>(subjects: &'a mut [Subject], rng: &mut Rng) -> Option<&'a mut Subject> {
    let mut rest = rng.f64() * subjects.iter().map(Subject::weight).sum::<f64>();
    subjects.iter_mut().find(|subject| {
        rest -= subject.weight();
        rest < 0.0
    })
}
