//! The candidates for a SCoP, each arranged and costed, and the proposal for one of them.

use jscop_isl::{SchedulerOptions, attempt};
use jscop_model::{Dependence, Error, Scop, Split, Tree, direct_dependences};

use crate::arrange::arrangement::Arrangement;
use crate::arrange::build;
use crate::isl::solver::solve;
use crate::nests::problem::Problem;
use crate::nests::skeleton::{Seat, Skeleton};
use crate::orders::recast::Recurrence;
use crate::orders::snapshots::Saved;
use crate::outcome::Outcome;
use crate::profile::extents::{Sample, nominal_parameters};
use crate::tuned::forecast::Forecast;

/// The cost model is rough, so a small gain in it is none.
const LEAST_GAIN: f64 = 1.4;
/// isl's scheduler grows steeply with both.
const MAX_SOLVED_STATEMENTS: usize = 8;
const MAX_SOLVED_DEPTH: usize = 4;
/// One to get the rows in order, and one for the loop that sums.
const MAX_TURNS: usize = 2;

const SOLVER: SchedulerOptions = SchedulerOptions {
    distribute: true,
    maximize_band_depth: true,
    outer_parallel: false,
    feautrier: false,
    max_coefficient: Some(1),
    max_constant: Some(1),
};

pub(crate) struct Search<'a> {
    scop: &'a Scop,
    dependences: &'a [Dependence],
    pub sample: Sample,
}

pub(crate) struct Candidate<'a> {
    pub problem: Problem<'a>,
    pub arrangement: Arrangement,
}

/// A finished proposal, with what it gains.
pub(crate) struct Found {
    pub outcome: Outcome,
    pub forecast: Forecast,
}

impl Found {
    /// Says first how the loops that the other notes count came about.
    fn after(mut self, note: &str) -> Self {
        self.outcome.notes.insert(0, note.into());
        self
    }
}

impl<'a> Candidate<'a> {
    fn new(problem: Problem<'a>) -> Self {
        Self { arrangement: problem.arrange(), problem }
    }

    /// Where loops can be distributed and permuted as they stand, isl would find nothing else.
    fn is_worth_solving(&self) -> bool {
        self.arrangement.keeps_nested_recurrence()
            && self.problem.skeleton.members.len() <= MAX_SOLVED_STATEMENTS
            && self.problem.skeleton.depth() <= MAX_SOLVED_DEPTH
    }

    fn beats(&self, other: &Candidate) -> bool {
        self.arrangement.cycles() * LEAST_GAIN < other.arrangement.cycles()
    }
}

impl<'a> Search<'a> {
    pub fn new(scop: &'a Scop, dependences: &'a [Dependence]) -> Result<Self, Error> {
        Ok(Self { scop, dependences, sample: nominal_parameters(scop)? })
    }

    fn problem(&self, skeleton: Option<Skeleton>) -> Result<Option<Problem<'a>>, Error> {
        Ok(skeleton
            .map(|skeleton| Problem::new(self.scop, self.dependences, skeleton))
            .transpose()?)
    }

    /// `None` unless the order is one of plain loop nests.
    pub fn candidate(&self, order: &Tree) -> Result<Option<Candidate<'a>>, Error> {
        Ok(self.problem(Skeleton::new(self.scop, order, &self.sample)?)?.map(Candidate::new))
    }

    pub fn finished(&self, source: &Candidate, candidate: &Candidate) -> Result<Found, Error> {
        let Candidate { problem, arrangement } = candidate;
        let (proposal, notes) = build::proposal(problem, arrangement)?;
        let forecast = Forecast::new(&source.problem, problem, arrangement, &self.sample)?;
        Ok(Found { outcome: Outcome { proposal: Some(proposal), notes }, forecast })
    }

    /// The first other candidate that is much better than the source's.
    pub fn better(&self, source: &Candidate) -> Result<Option<Found>, Error> {
        for search in [Self::without_borders, Self::recast, Self::solved] {
            if let Some(found) = search(self, source)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn without_borders(&self, source: &Candidate) -> Result<Option<Found>, Error> {
        let problem = &source.problem;
        if self.scop.is_stock() {
            return Ok(None);
        }
        let Some((split, seats)) = problem.interiors(&self.sample)? else { return Ok(None) };
        let found = self.in_parts(source, problem, (&split, seats), None)?;
        Ok(found.map(|found| found.after("the borders are cut off")))
    }

    /// The source's recurrence with its loops turned and blocked, if that is much better.
    fn recast(&self, source: &Candidate) -> Result<Option<Found>, Error> {
        let Some(recurrence) = source.problem.recurrence(&source.arrangement) else {
            return Ok(None);
        };
        let turned = self.turned(&source.problem, recurrence)?;
        let problem = turned.as_ref().unwrap_or(&source.problem);
        let mut found = None;
        if !problem.has_awkward_steps(recurrence) && !self.scop.is_stock() {
            for in_blocks in [true, false] {
                if let (None, Some((split, seats))) =
                    (&found, problem.blocked(recurrence, in_blocks)?)
                {
                    let step = in_blocks.then_some(recurrence.depth + 1);
                    let cut = if in_blocks {
                        "is cut into blocks of steps"
                    } else {
                        "is cut at each step's row"
                    };
                    found = self.in_parts(source, problem, (&split, seats), step)?.map(|found| {
                        found.after(&format!("the recurrence of loop {} {cut}", recurrence.depth))
                    });
                }
            }
        }
        let is_turned = turned.is_some();
        if let (None, Some(turned)) = (&found, turned) {
            let candidate = Candidate::new(turned);
            found =
                candidate.beats(source).then(|| self.finished(source, &candidate)).transpose()?;
        }
        if is_turned {
            found = found.map(|found| found.after("an inner loop is brought outwards"));
        }
        Ok(found)
    }

    fn turned(
        &self,
        source: &Problem,
        recurrence: Recurrence,
    ) -> Result<Option<Problem<'a>>, Error> {
        let mut turned: Option<Problem<'a>> = None;
        for _ in 0..MAX_TURNS {
            let turn = |problem: &Problem| {
                problem.has_awkward_steps(recurrence).then(|| problem.turned(recurrence))?
            };
            let Some((seats, depth)) = turned.as_ref().map_or_else(|| turn(source), turn) else {
                break;
            };
            turned = self.problem(Skeleton::seated(self.scop, seats, true, &self.sample)?)?;
            if depth > recurrence.depth {
                break;
            }
        }
        Ok(turned)
    }

    /// `step` is the depth of the loop within a block, if there are blocks.
    fn in_parts(
        &self,
        source: &Candidate,
        whole: &Problem,
        (split, seats): (&Split, Vec<Seat>),
        step: Option<usize>,
    ) -> Result<Option<Found>, Error> {
        let seated =
            |scop, seats| Skeleton::seated(scop, seats, whole.skeleton.is_reordered, &self.sample);
        let Some(skeleton) = seated(&split.scop, seats)? else { return Ok(None) };
        let dependences = split.dependences(self.dependences)?;
        let mut problem = Problem::new(&split.scop, &dependences, skeleton)?;
        let saved = step.map(|step| problem.snapshots(step, &dependences)).transpose()?.flatten();
        if let Some(Saved { scop, dependences, seats }) = &saved
            && let Some(skeleton) = seated(scop, seats.clone())?
        {
            problem = Problem::new(scop, dependences, skeleton)?;
        }
        let candidate = Candidate::new(problem);
        if !candidate.beats(source) {
            return Ok(None);
        }
        let mut found = self.finished(source, &candidate)?;
        if let Some(proposal) = &mut found.outcome.proposal {
            let parts = split.wholes.iter().enumerate().skip(self.scop.statements().len());
            let name = |whole: &usize| self.scop.statements()[*whole].name.clone();
            proposal.parts = parts.map(|(part, whole)| (part, name(whole))).collect();
            proposal.statements[split.wholes.len()..]
                .iter_mut()
                .for_each(|added| added.is_copy = true);
        }
        Ok(Some(found))
    }

    /// isl's order, if it finds one within the limits on its coefficients that is much better.
    fn solved(&self, source: &Candidate) -> Result<Option<Found>, Error> {
        let Self { scop, dependences, .. } = *self;
        if !source.is_worth_solving() {
            return Ok(None);
        }
        let direct = || solve(scop, &direct_dependences(scop, dependences)?, SOLVER);
        let Some(schedule) = attempt(direct)?.flatten() else { return Ok(None) };
        let order = Tree::from_isl(&schedule, scop.statements(), scop.arrays(), scop.context())?;
        let better = self.candidate(&order)?.filter(|candidate| candidate.beats(source));
        better.map(|candidate| self.finished(source, &candidate)).transpose()
    }
}
