//! Runs schedulers side by side, checks each answer, and picks one.

use std::thread::{self, Scope, ScopedJoinHandle};

use jscop_external::{Answer, Tool};
use jscop_schema::{Jscop, OptimizeReply, Options, Outcome, Timings, Verdict};

use crate::schedulers::{BuiltIn, Scheduler};
use crate::stopwatch::timed;
use crate::{Analysed, Budgets, Error, Proposed, exchange};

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
    stderr: String,
    milliseconds: Timings,
}

struct Contest<'a> {
    original: &'a Analysed,
    options: &'a Options,
    budgets: &'a Budgets,
}

/// `schedulers` is not empty.
pub(crate) fn hold(
    original: &Analysed,
    schedulers: &[(&str, Scheduler)],
    options: &Options,
    budgets: &Budgets,
) -> OptimizeReply {
    let contest = Contest { original, options, budgets };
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
        let question = match exchange::question(tool.format, self.original, self.budgets) {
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
        let (jscop, verdict) = match self.finish(runner, &mut record) {
            Ok(jscop) => (Some(jscop), Verdict::Legal),
            // The fault is the scheduler's, not the caller's.
            Err(error) => {
                let unreadable = |error| Verdict::Unknown {
                    reason: format!("the answer cannot be read: {error}"),
                };
                (None, error.into_verdict().unwrap_or_else(unreadable))
            }
        };
        let Record { notes, stderr, milliseconds } = record;
        let stderr = (jscop.is_none() && !stderr.is_empty()).then_some(stderr);
        (
            jscop,
            Outcome { scheduler: name.into(), verdict, notes, cost: None, stderr, milliseconds },
        )
    }

    /// Gives a file only if the checker has passed it.
    fn finish(&self, runner: Runner, record: &mut Record) -> Result<Jscop, Error> {
        let Self { original, options, budgets } = self;
        let times = &mut record.milliseconds;
        let Proposed { jscop, notes } = match runner {
            Runner::BuiltIn(scheduler) => {
                timed(&mut times.schedule, || scheduler.propose(original, options, budgets))?
            }
            Runner::Asked(tool, thread) => {
                let (answer, milliseconds) =
                    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                (record.stderr, times.schedule) = (answer.stderr, milliseconds);
                let output =
                    answer.output.map_err(|cause| Error::Unknown(format!("the tool {cause}")))?;
                timed(&mut times.schedule, || {
                    exchange::answer(tool.format, &output, original, budgets)
                })?
            }
            Runner::NotAsked(error) => return Err(error),
        };
        record.notes = notes;
        timed(&mut times.check, || original.check(&jscop, budgets))?;
        Ok(jscop)
    }
}
