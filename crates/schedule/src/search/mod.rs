//! The default scheduler: a search over the steps of scripts, under the cost model.
//!
//! 1. `orders` moves from the source's order to better plain nests.
//! 2. For each, `arrange` distributes the loops, shares and tiles them, adds strips, and has `kernel`
//!    choose the lanes, copies, tiles and packed operands of each innermost group.
//! 3. The winner, chosen with all loops long, is costed at many other `points`, and runs only where
//!    `threshold` finds that it gains.
//! 4. Shapes with short loops that it serves badly get versions of their own from `small_sizes`. With a
//!    profile, those of `recorded_sizes` take their place.
//!
//! All but the first is done for each processor that the file offers, and for its own target.

pub(crate) mod arrange;
mod forecast;
pub(crate) mod log;
mod orders;
mod points;
mod recorded_sizes;
mod recurrence;
mod small_sizes;
mod threshold;
mod version;

use std::collections::BTreeMap;

use jscop_expr::{Cond, Var};
use jscop_model::{Dependence, Error, Scop, Tree};
use jscop_schema::{Options, Processor};

use crate::layout::arrangement::Arrangement;
use crate::nests::problem::Problem;
use crate::outcome::Outcome;
use crate::profile::sample::{holds_at, nominal_parameters};
use crate::search::forecast::ENTRY_CYCLES;
use crate::search::log::Log;
use crate::search::orders::Candidate;
use crate::search::version::Version;

/// What a schedule must gain on a good processor, at the sizes that it is chosen for.
const LEAST_GAIN: f64 = 1.3;

/// What a version for a wider processor must gain over the next.
const LEAST_GAIN_BY_WIDTH: f64 = 1.15;

#[derive(Clone, Copy, Default)]
pub struct Wishes {
    /// One schedule for all sizes, whether or not it pays.
    pub force: bool,
    /// Notes on each candidate that was weighed.
    pub candidates: bool,
}

impl From<&Options> for Wishes {
    fn from(options: &Options) -> Self {
        Self { force: options.force, candidates: options.candidates }
    }
}

/// The versions in the order in which they are tried, or why there is no general one.
struct Chosen {
    special: Vec<Version>,
    general: Result<Version, String>,
}

pub fn tuned(scop: &Scop, dependences: &[Dependence], wishes: Wishes) -> Result<Outcome, Error> {
    let log = Log::new(wishes.candidates);
    let Chosen { special, general } = choose(scop, dependences, wishes.force, &log)?;
    let with_gain = |mut version: Version| {
        let mut outcome = version.outcome()?;
        outcome.notes.push(format!("expected gain {:.1}x", version.gain()));
        Ok::<_, Error>(outcome)
    };
    let mut outcome = general.map_or_else(|reason| Ok(Outcome::unchanged(reason)), with_gain)?;
    outcome.proposal = outcome.proposal.or_else(|| wishes.force.then(|| scop.unchanged()));
    outcome.versions = special.into_iter().map(with_gain).collect::<Result<_, _>>()?;
    outcome.notes.splice(0..0, log.lines());
    Ok(outcome)
}

fn choose(
    scop: &Scop,
    dependences: &[Dependence],
    force: bool,
    log: &Log,
) -> Result<Chosen, Error> {
    let none = |reason: String| Ok(Chosen { special: Vec::new(), general: Err(reason) });
    let Some(source) = Problem::of(scop, dependences, scop.order(), nominal_parameters(scop)?)?
    else {
        return none("the order is not one of plain loop nests".into());
    };
    let unchanged = source.unchanged_cycles();
    log.say(|| {
        format!("with {}, the original takes {unchanged:.2e} cycles", source.sample.describe())
    });
    if unchanged < LEAST_GAIN * ENTRY_CYCLES && !force {
        return none(too_little(unchanged / ENTRY_CYCLES));
    }
    let has_versions = !force && !scop.is_stock();
    let wider = scop.processors().iter().filter(|_| has_versions).copied().map(Some);
    let processors: Vec<_> = wider.chain([None]).collect();
    let best = Candidate::new(source.on(processors[0]), log).improved(log)?;
    let hoped = unchanged / (best.arrangement.cycles() + ENTRY_CYCLES);
    if hoped < LEAST_GAIN && source.sample.values.is_empty() && !force {
        return none(too_little(hoped));
    }
    // From the narrowest up, since each must beat those before it.
    let (mut special, mut general) = (Vec::new(), Err(too_little(hoped)));
    let (mut by_shape, mut to_beat) = (Vec::new(), 0.0);
    for (position, &processor) in processors.iter().enumerate().rev() {
        // Most processors have AVX2, and short loops seldom fill wider vectors.
        let serves_short_loops = has_versions
            && scop.profile().is_none()
            && position == processors.len().saturating_sub(2);
        if hoped < LEAST_GAIN && !serves_short_loops && !force {
            continue;
        }
        log.say(|| processor.map_or("for the target:".into(), |own| format!("for {own}:")));
        let own = if position == 0 {
            best.clone()
        } else {
            Candidate::new(best.problem.on(processor), log)
        };
        let (mut version, refusal) = judged(&source, own, processor, (!force).then_some(to_beat))?;
        if serves_short_loops {
            by_shape = small_sizes::versions(&source, &mut version, log)?;
        }
        if refusal.is_none() {
            to_beat = version.gain() * LEAST_GAIN_BY_WIDTH;
        }
        match (processor, refusal) {
            (None, refusal) => general = refusal.map_or(Ok(version), Err),
            (Some(_), None) => special.insert(0, version),
            (Some(_), Some(_)) => {}
        }
    }
    if has_versions {
        let widest = &processors[..processors.len().saturating_sub(1).max(1)];
        by_shape.extend(recorded_sizes::versions(&source, &best.problem, widest, log)?);
    }
    by_shape.append(&mut special);
    Ok(Chosen { special: by_shape, general })
}

fn too_little(gain: f64) -> String {
    format!("no schedule is expected to be much faster (the best, {gain:.1}x)")
}

/// The candidate with the sizes that it runs for. If there are none, also why. With no gain `to_beat`,
/// it runs for all.
fn judged(
    source: &Problem,
    candidate: Candidate,
    processor: Option<Processor>,
    to_beat: Option<f64>,
) -> Result<(Version, Option<String>), Error> {
    let hoped = source.unchanged_cycles() / (candidate.arrangement.cycles() + ENTRY_CYCLES);
    let mut version = Version::new(source, candidate, processor)?;
    let refusal = match (version.gain(), to_beat) {
        (_, None) => None,
        _ if hoped < LEAST_GAIN => Some(too_little(hoped)),
        (gain, Some(other)) if gain < other.max(threshold::LOSING_GAIN) => Some(too_little(gain)),
        _ => version.limit().err().map(|gain| {
            format!("at some large sizes, the best schedule would be slower ({gain:.1}x)")
        }),
    };
    if refusal.is_some() {
        version.when = Cond::FALSE;
    }
    Ok((version, refusal))
}

/// Our tiles and vector kernels on top of another scheduler's legal order, whatever they gain.
/// There is no proposal if that order is not one of plain loop nests.
pub fn tune_order(
    scop: &Scop,
    dependences: &[Dependence],
    order: &Tree,
    wishes: Wishes,
) -> Result<Outcome, Error> {
    let Some(problem) = Problem::of(scop, dependences, order, nominal_parameters(scop)?)? else {
        return Ok(Outcome::new(None, "the order is already tiled or split, so it is not tuned"));
    };
    let outcome = finish(&problem, &problem, &Arrangement::whole(&problem), wishes)?;
    // The steps lead from the other scheduler's order.
    Ok(Outcome { steps: None, ..outcome })
}

/// Arranges what is still open. `source` has the loops that the gain is counted from.
pub(crate) fn finish(
    source: &Problem,
    problem: &Problem,
    begun: &Arrangement,
    wishes: Wishes,
) -> Result<Outcome, Error> {
    let log = Log::new(wishes.candidates);
    let mut version =
        Version::new(source, Candidate::finishing(problem.clone(), begun, &log), None)?;
    // Where our kernels gain nothing, the order is still what was asked for.
    if !wishes.force {
        _ = version.limit();
    }
    let mut outcome = version.outcome()?;
    outcome.notes.splice(0..0, log.lines());
    Ok(outcome)
}

/// What `tuned` expects to gain in each case: values for some parameters by their names, and the
/// share of the instances that take their branches on data. The program runs on a `host`.
pub fn expected_gains(
    scop: &Scop,
    dependences: &[Dependence],
    force: bool,
    host: Option<Processor>,
    cases: &[(BTreeMap<String, i128>, f64)],
) -> Result<Vec<f64>, Error> {
    let Chosen { mut special, general } = choose(scop, dependences, force, &Log::new(false))?;
    special.retain(|version| version.processor <= host);
    special.extend(general);
    let (context, nominal) = (Cond::from_set(scop.context())?, nominal_parameters(scop)?.values);
    let gain = |(values, taken): &(BTreeMap<String, i128>, f64)| {
        let mut sizes = nominal.clone();
        sizes.extend(values.iter().map(|(name, value)| (Var::Param(name.as_str().into()), *value)));
        let running = special.iter_mut().find(|version| holds_at(&sizes, &version.when));
        running.filter(|_| holds_at(&sizes, &context)).map_or(1.0, |version| {
            let [before, after] = version.forecast.cycles(&sizes, *taken);
            before / after
        })
    };
    Ok(cases.iter().map(gain).collect())
}
