//! Runs schedulers side by side, checks each answer, and picks one.

use std::thread::{self, Scope, ScopedJoinHandle};

use jscop_check::Checked;
use jscop_external::{Answer, Tool};
use jscop_schema::{FailedStep, Jscop, OptimizeReply, Options, Outcome, Timings, Verdict};

use crate::schedulers::{BuiltIn, Scheduler};
use crate::stopwatch::timed;
use crate::{
    Analysed, Budgets, CheckedFile, Error, Proposed, Scripted, adopt, exchange, run_script,
};

/// A scheduler on its way. Only tools get threads, because isl's objects cannot leave theirs.
enum Runner<'scope> {
    BuiltIn(&'static BuiltIn),
    Asked(&'scope Tool, ScopedJoinHandle<'scope, (Answer, f64)>),
    NotAsked(Error),
}

/// What is known of a run, however it ends.
#[derive(Default)]
struct Record {
    notes: Vec<String>,
    script: Option<String>,
    step: Option<FailedStep>,
    stderr: String,
    milliseconds: Timings,
}

struct Contest<'a> {
    original: &'a Analysed,
    options: &'a Options,
    budgets: &'a Budgets,
    has_rivals: bool,
}

/// `schedulers` is not empty.
pub(crate) fn hold(
    original: &Analysed,
    schedulers: &[(&str, Scheduler)],
    options: &Options,
    budgets: &Budgets,
) -> OptimizeReply {
    let contest = Contest { original, options, budgets, has_rivals: schedulers.len() > 1 };
    let (mut files, outcomes): (Vec<_>, Vec<_>) = thread::scope(|scope| {
        let runners: Vec<_> = schedulers
            .iter()
            .map(|(name, scheduler)| (name, contest.start(*scheduler, scope)))
            .collect();
        runners.into_iter().map(|(name, runner)| contest.outcome(name, runner)).unzip()
    });
    let cost = |index: &usize| outcomes[*index].cost.unwrap_or(f64::INFINITY);
    let legal = (0..files.len()).filter(|index| files[*index].is_some());
    let best = legal.min_by(|one, other| cost(one).total_cmp(&cost(other))).unwrap_or(0);
    OptimizeReply { jscop: files.swap_remove(best), outcome: outcomes[best].clone(), outcomes }
}

impl Contest<'_> {
    fn start<'scope>(
        &self,
        scheduler: Scheduler<'scope>,
        scope: &'scope Scope<'scope, '_>,
    ) -> Runner<'scope> {
        let tool = match scheduler {
            Scheduler::BuiltIn(scheduler) => return Runner::BuiltIn(scheduler),
            Scheduler::External(tool) => tool,
        };
        let question = match exchange::question(tool, self.original, self.budgets) {
            Ok(question) => question,
            Err(error) => return Runner::NotAsked(error),
        };
        let ask = move || {
            let mut milliseconds = 0.0;
            (timed(&mut milliseconds, || tool.ask(question.as_bytes())), milliseconds)
        };
        Runner::Asked(tool, scope.spawn(ask))
    }

    fn outcome(&self, name: &str, runner: Runner) -> (Option<Jscop>, Outcome) {
        let mut record = Record::default();
        let mut cost = None;
        let (jscop, verdict) = match self.finish(runner, &mut record) {
            Ok((jscop, checked)) => {
                cost = self.has_rivals.then(|| self.estimate(&checked.general)).flatten();
                (Some(jscop), Verdict::Legal)
            }
            // The fault is the scheduler's, not the caller's.
            Err(error) => {
                let unreadable = |error| Verdict::Unknown {
                    reason: format!("the answer cannot be read: {error}"),
                };
                (None, error.into_verdict().unwrap_or_else(unreadable))
            }
        };
        let Record { notes, script, step, stderr, milliseconds } = record;
        let stderr = (jscop.is_none() && !stderr.is_empty()).then_some(stderr);
        (
            jscop,
            Outcome {
                scheduler: name.into(),
                verdict,
                step,
                notes,
                script,
                cost,
                stderr,
                milliseconds,
            },
        )
    }

    /// An answer with no estimate loses to any that has one.
    fn estimate(&self, checked: &Checked) -> Option<f64> {
        let scop = self.original.original.scop();
        let estimate = || jscop_schedule::estimate(scop, &adopt::proposal_of(checked, scop));
        self.budgets.schedule.run(estimate).ok().filter(|cycles| cycles.is_finite())
    }

    /// Gives a file only if the checker has passed it.
    fn finish(&self, runner: Runner, record: &mut Record) -> Result<(Jscop, CheckedFile), Error> {
        let Self { original, options, budgets, .. } = *self;
        match runner {
            Runner::BuiltIn(scheduler) => {
                self.attempt(record, || scheduler.propose(original, options, budgets))
            }
            Runner::Asked(tool, thread) => {
                let (answer, milliseconds) =
                    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                (record.stderr, record.milliseconds.schedule) = (answer.stderr, milliseconds);
                let output =
                    answer.output.map_err(|cause| Error::Unknown(format!("the tool {cause}")))?;
                let read = || exchange::answer(tool, &output, original, budgets);
                let answer = timed(&mut record.milliseconds.schedule, read)?;
                if let Some(script) = exchange::script_in(&answer.jscop) {
                    record.notes.extend(answer.notes);
                    return self.follow(record, script);
                }
                let (answer, checked) = self.attempt(record, || Ok(answer))?;
                if tool.tune {
                    let tune = || adopt::tuned(&checked, original, options, budgets);
                    match self.attempt(record, tune) {
                        Ok(tuned) => return Ok(tuned),
                        Err(Error::Unknown(reason)) => {
                            record.notes.push(format!("not tuned: {reason}"))
                        }
                        Err(error) => record.notes.push(format!("not tuned: {error}")),
                    }
                }
                self.attempt(record, || adopt::as_it_is((&answer, &checked), original, budgets))
            }
            Runner::NotAsked(error) => Err(error),
        }
    }

    fn follow(&self, record: &mut Record, script: &str) -> Result<(Jscop, CheckedFile), Error> {
        let Self { original, options, budgets, .. } = *self;
        match run_script(original, script, options, budgets, &mut record.milliseconds)? {
            Scripted::Legal(Proposed { jscop, notes, script }, checked) => {
                record.script = script;
                record.notes.extend(notes);
                Ok((jscop, checked))
            }
            Scripted::Failed(step, error) => {
                record.step = step;
                Err(error)
            }
        }
    }

    fn attempt(
        &self,
        record: &mut Record,
        propose: impl FnOnce() -> Result<Proposed, Error>,
    ) -> Result<(Jscop, CheckedFile), Error> {
        let Timings { schedule, check, .. } = &mut record.milliseconds;
        let Proposed { jscop, notes, script } = timed(schedule, propose)?;
        record.script = script;
        record.notes.extend(notes);
        let checked = timed(check, || self.original.check(&jscop, self.budgets))?;
        Ok((jscop, checked))
    }
}
