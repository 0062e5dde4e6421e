//! `solve`: the order that isl's scheduler finds, with coefficients and shifts of at most 1.
//!
//! ```text
//! for i in 1..n                          for j in 0..m
//!   for j in 0..m                    =>    for i in 1..n
//!     a[i][j] = b[i - 1][j]                  a[i][j] = b[i - 1][j]
//!   for j in 0..m                            b[i][j] = a[i][j]
//!     b[i][j] = a[i][j]
//! ```

use jscop_isl::{SchedulerOptions, attempt};
use jscop_model::{Error, Tree, direct_dependences};

use crate::isl::solver::solve;
use crate::nests::problem::{Problem, Taken};
use crate::nests::skeleton::Skeleton;

const SOLVER: SchedulerOptions = SchedulerOptions {
    distribute: true,
    maximize_band_depth: true,
    outer_parallel: false,
    feautrier: false,
    max_coefficient: Some(1),
    max_constant: Some(1),
};

impl Problem {
    /// `None` if isl finds none, or one that is not of plain nests.
    pub fn solved(&self) -> Result<Option<Self>, Error> {
        let scop = &self.scop;
        let direct = || solve(scop, &direct_dependences(scop, &self.dependences)?, SOLVER);
        let Some(schedule) = attempt(direct)?.flatten() else { return Ok(None) };
        let order = Tree::from_isl(&schedule, scop.statements(), scop.arrays(), scop.context())?;
        let Some(skeleton) = Skeleton::new(scop, &order, &self.sample)? else { return Ok(None) };
        let mut solved = self.clone();
        solved.history.push(Taken { step: "solve".into(), note: "the order is isl's".into() });
        Ok(Some(solved.with_skeleton(skeleton)?))
    }
}
