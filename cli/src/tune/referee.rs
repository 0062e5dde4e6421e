//! Times versions of the program, and holds each to the output of the original loops.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use jscop_bench::Results;

use super::workshop::{Run, Version, Workshop};

/// A gain that needs no more rounds of a duel.
const CLEAR_GAIN: f64 = 1.25;
const ROUNDS: usize = 2;
/// Who runs when in a round. A drift of the machine hits both alike, and builds are few.
const TURNS: [usize; 4] = [0, 1, 1, 0];
/// A trial is stopped when it has taken this many times as long as expected, and `GRACE`.
const PATIENCE: u32 = 3;
const GRACE: Duration = Duration::from_secs(2);

pub struct Referee<'a> {
    pub workshop: Workshop<'a>,
    timeout: Duration,
    /// What the original loops print.
    expected: Results,
    /// How long a run of the default version takes.
    usual: Duration,
}

impl<'a> Referee<'a> {
    /// Runs the original loops, and gives their time too.
    pub fn new(
        mut workshop: Workshop<'a>,
        original: &Version,
        timeout: Duration,
    ) -> Result<(Self, f64)> {
        let Run { results, seconds, elapsed } =
            workshop.build_and_run(original, timeout).context("with the original loops")?;
        Ok((Self { workshop, timeout, expected: results, usual: elapsed }, seconds))
    }

    pub fn compares_output(&self) -> bool {
        !self.expected.is_silent()
    }

    /// For one more trial and a duel.
    pub fn time_needed(&self) -> Duration {
        self.workshop.longest_build + self.usual * (1 + (ROUNDS * TURNS.len()) as u32)
    }

    pub fn measure_default(&mut self, default: &Version, original: &Version) -> Result<f64> {
        let mut run = |version| self.workshop.build_and_run(version, self.timeout);
        let Run { results, seconds, elapsed } =
            run(default).context("with the default schedules")?;
        if let Some(place) = results.difference_from(&self.expected) {
            ensure!(
                run(original)?.results == self.expected,
                "the output changes from run to run, at {place}. If that is a time, give --time-pattern"
            );
            bail!(
                "the default schedules change the output, at {place}. Where LLVM may fuse or \
                 reorder arithmetic, any two builds can differ: try -ffp-contract=off"
            );
        }
        self.usual = elapsed;
        Ok(seconds)
    }

    /// Fails unless the version gives the original's output, in about the time of the default.
    pub fn measure(&mut self, version: &Version) -> Result<f64> {
        let limit = |usual: Duration| (usual * PATIENCE + GRACE).min(self.timeout);
        // Large register tiles take LLVM much longer than plain loops.
        self.workshop.build(version, limit(self.workshop.longest_build + GRACE))?;
        let run = self.workshop.run(version, limit(self.usual))?;
        match run.results.difference_from(&self.expected) {
            Some(place) => bail!("the output is not the original's: {place}"),
            None => Ok(run.seconds),
        }
    }

    /// The least time of each, and whether the challenger gains that much on both its least and
    /// its median time.
    pub fn duel(&mut self, rivals: [&Version; 2], gain: f64) -> Result<([f64; 2], bool)> {
        let (mut times, mut wins) = ([Vec::new(), Vec::new()], false);
        for _ in 0..ROUNDS {
            for turn in TURNS {
                times[turn].push(self.measure(rivals[turn])?);
            }
            times.iter_mut().for_each(|own| own.sort_by(f64::total_cmp));
            let [challenger, holder] = &times;
            wins = [0, holder.len() / 2].iter().all(|at| challenger[*at] * gain < holder[*at]);
            if !wins || challenger[challenger.len() - 1] * CLEAR_GAIN < holder[0] {
                break;
            }
        }
        Ok(([times[0][0], times[1][0]], wins))
    }
}
