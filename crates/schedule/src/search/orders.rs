//! Searches the orders of the loops. Each move is tried on the best order so far, so they compose.

use jscop_model::Error;

use crate::layout::around::Around;
use crate::layout::arrangement::Arrangement;
use crate::layout::steps::script;
use crate::nests::problem::Problem;
use crate::search::arrange::{Breadth, arrange};
use crate::search::log::Log;

/// The cost model is rough, so a small gain in it is none.
const LEAST_GAIN: f64 = 1.4;
/// isl's scheduler grows steeply with both.
const MAX_SOLVED_STATEMENTS: usize = 8;
const MAX_SOLVED_DEPTH: usize = 4;

/// An order, with the best arrangement of it.
#[derive(Clone)]
pub(crate) struct Candidate {
    pub problem: Problem,
    pub arrangement: Arrangement,
}

impl Candidate {
    pub fn new(problem: Problem, log: &Log) -> Self {
        let begun = Arrangement::whole(&problem);
        Self::finishing(problem, &begun, log)
    }

    pub fn finishing(problem: Problem, begun: &Arrangement, log: &Log) -> Self {
        let arrangement = arrange(&problem, begun, &Around::default(), Breadth::Full, log);
        log.add(arrangement.cycles(), || script(&problem, &arrangement));
        Self { problem, arrangement }
    }

    /// The best order that the moves reach from this one.
    pub fn improved(self, log: &Log) -> Result<Self, Error> {
        [Self::without_borders, Self::recast, Self::solved]
            .into_iter()
            .try_fold(self, |best, attempt| Ok(attempt(&best, log)?.unwrap_or(best)))
    }

    /// The other order, if it is much better.
    fn beaten_by(&self, other: Option<Problem>, log: &Log) -> Option<Self> {
        let other = Self::new(other?, log);
        (other.arrangement.cycles() * LEAST_GAIN < self.arrangement.cycles()).then_some(other)
    }

    fn without_borders(&self, log: &Log) -> Result<Option<Self>, Error> {
        Ok(self.beaten_by(self.problem.without_borders()?, log))
    }

    /// The costliest recurrence with its loops turned, and in blocks or else cut at each step.
    fn recast(&self, log: &Log) -> Result<Option<Self>, Error> {
        let Some(recurrence) = self.problem.recurrence(&self.arrangement) else { return Ok(None) };
        let turned = self.problem.turned(recurrence)?;
        let problem = turned.as_ref().unwrap_or(&self.problem);
        for in_blocks in
            [true, false].into_iter().filter(|_| !problem.has_awkward_steps(recurrence))
        {
            if let Some(better) = self.beaten_by(problem.blocked(recurrence, in_blocks)?, log) {
                return Ok(Some(better));
            }
        }
        Ok(self.beaten_by(turned, log))
    }

    /// Where the costliest kernel has a parallel loop to fill a vector with, isl would find no better.
    fn solved(&self, log: &Log) -> Result<Option<Self>, Error> {
        let skeleton = &self.problem.skeleton;
        let is_stuck = self.arrangement.costliest().is_some_and(|kernel| {
            kernel.group.parallel.is_empty()
                && kernel.shape.is_unmarked()
                && kernel.group.extents.len() > 1
        });
        let is_small =
            skeleton.members.len() <= MAX_SOLVED_STATEMENTS && skeleton.depth() <= MAX_SOLVED_DEPTH;
        Ok(if is_stuck && is_small { self.beaten_by(self.problem.solved()?, log) } else { None })
    }
}
