//! What a chosen arrangement gains at any sizes, and with any share of its branches taken.

use std::iter::once;

use jscop_expr::Expr;
use jscop_isl::Result;

use crate::cost::nest::USUALLY_TAKEN;
use crate::kernel::group::Group;
use crate::kernel::shape::Shape;
use crate::nests::problem::Problem;
use crate::profile::pattern::LEAST_VARIABLE_STRIDE;
use crate::profile::sample::{Sizes, value_at};
use crate::search::orders::Candidate;

/// The run-time checks and the scratch memory.
pub(crate) const ENTRY_CYCLES: f64 = 400.0;

/// Some statements with the shape of their loops.
pub(crate) struct Part {
    /// At the nominal sizes.
    pub group: Group,
    pub shape: Shape,
    /// For each loop, the range of its counter and how long that is at the nominal sizes.
    pub lengths: Vec<(Expr, f64)>,
    statements: usize,
    /// The same group at the sizes that were last asked for.
    resized: Group,
}

pub(crate) struct Forecast {
    pub before: Vec<Part>,
    pub after: Vec<Part>,
    /// The share of the branches that are taken, if a profile tells.
    pub taken: Option<f64>,
}

impl Forecast {
    /// `source` has the original's loops. Both are at the same sizes.
    pub fn new(source: &Problem, Candidate { problem, arrangement }: &Candidate) -> Result<Self> {
        let before = source.bodies().into_iter().map(|members| {
            let group = source.unchanged(&members);
            Part::new(source, &members, group.unmarked(), group)
        });
        let after = arrangement.kernels().into_iter().map(|kernel| {
            Part::new(problem, &kernel.members, kernel.shape.clone(), kernel.group.clone())
        });
        let taken =
            source.scop.profile().and_then(|profile| profile.taken).map(|own| own.clamp(0.0, 1.0));
        Ok(Self {
            taken,
            before: before.collect::<Result<_>>()?,
            after: after.collect::<Result<_>>()?,
        })
    }

    pub fn has_branch(&self) -> bool {
        self.before.iter().any(|part| part.group.work.has_branch)
    }

    /// What the costliest kernel would gain at these sizes, if its shape were chosen anew for them.
    pub fn best_gain(&mut self, sizes: &Sizes) -> f64 {
        let [before, after] = self.cycles(sizes, USUALLY_TAKEN);
        let cycles = |part: &&Part| part.resized.cycles(&part.shape);
        let runs = self.after.iter().filter(|part| part.volume(sizes) > 0.0);
        let Some(part) = runs.max_by(|a, b| cycles(a).total_cmp(&cycles(b))) else { return 0.0 };
        let best = part.resized.cycles(&part.resized.best().0);
        before / (after - cycles(&part) + best).max(best)
    }

    /// The cycles of the original loops and of the new ones.
    pub fn cycles(&mut self, sizes: &Sizes, taken: f64) -> [f64; 2] {
        let total = |parts: &mut [Part]| {
            let each = parts.iter_mut().map(|part| part.cycles_and_instances(sizes, taken));
            each.fold([0.0; 2], |all, own| [all[0] + own[0], all[1] + own[1]])
        };
        let ([before, instances], [after, counted]) =
            (total(&mut self.before), total(&mut self.after));
        // A part of a statement may have more of its instances at small sizes than its loops tell.
        [before, after * (instances / counted.max(1.0)).max(1.0) + ENTRY_CYCLES]
    }
}

impl Part {
    fn new(problem: &Problem, members: &[usize], shape: Shape, group: Group) -> Result<Self> {
        let volume = |member: &&usize| {
            problem.member(**member).extents.iter().map(|own| own.trips).product::<f64>()
        };
        let largest = members.iter().rev().max_by(|a, b| volume(a).total_cmp(&volume(b)));
        let member = problem.member(*largest.expect("a kernel has members"));
        let length = |depth: usize| {
            let extent = member.extents[depth];
            let length = match extent.is_exact {
                true => Expr::from(extent.trips as i128),
                false => Expr::range_of(&member.iterations, depth)
                    .map(|(least, most)| most - least + 1)?,
            };
            let nominal = problem.sample.value_of(&length).max(1) as f64;
            Ok((length, nominal))
        };
        let lengths = (0..member.extents.len()).map(length).collect::<Result<_>>()?;
        let resized =
            Group { machine: group.machine.least_favourable(), short: None, ..group.clone() };
        Ok(Self { resized, group, shape, lengths, statements: members.len() })
    }

    /// A bound on its instances.
    pub fn volume(&self, sizes: &Sizes) -> f64 {
        self.lengths.iter().map(|(length, _)| value_at(sizes, length).max(0) as f64).product()
    }

    fn cycles_and_instances(&mut self, sizes: &Sizes, taken: f64) -> [f64; 2] {
        let Self { group, resized, .. } = self;
        resized.extents.clone_from(&group.extents);
        resized.outer.clone_from(&group.outer);
        resized.taken = taken;
        for (depth, (length, nominal)) in self.lengths.iter().enumerate() {
            match value_at(sizes, length) as f64 {
                ..=0.0 => return [0.0; 2],
                length if length == *nominal => {}
                length => resize(resized, depth, length / nominal, *nominal),
            }
        }
        // The first sweep, or the first strip, finds nothing in the cache.
        let rounds = self.lengths.first().map_or(1, |(length, _)| value_at(sizes, length)) as f64;
        resized.cached = group.cached.min(1.0 - 1.0 / rounds);
        for pattern in &mut resized.patterns {
            for (depth, pitch) in &pattern.pitches {
                let stride = value_at(sizes, pitch).abs() as f64;
                pattern.walk.strides[*depth] = stride.max(LEAST_VARIABLE_STRIDE);
            }
        }
        let trips = resized
            .extents
            .iter()
            .map(|own| own.trips)
            .chain(resized.outer.iter().map(|own| own.trips));
        [resized.cycles(&self.shape), trips.product::<f64>() * self.statements as f64]
    }
}

/// Makes the loop, whose counter has a range of `nominal`, so many times as long.
fn resize(group: &mut Group, depth: usize, factor: f64, nominal: f64) {
    let extent = &mut group.extents[depth];
    let outer = group.outer.iter_mut().rev().filter(|outer| outer.dimension == depth);
    let mut loops: Vec<_> =
        once(&mut extent.trips).chain(outer.map(|outer| &mut outer.trips)).collect();
    let whole: f64 = loops.iter().map(|trips| **trips).product();
    // The innermost loops fill up first, and the outermost takes the rest.
    let (mut rest, last) = ((whole * factor).max(1.0), loops.len() - 1);
    for (level, trips) in loops.iter_mut().enumerate() {
        **trips = if level < last { rest.min(**trips) } else { rest };
        rest /= **trips;
    }
    // The side of a triangle has every length in turn.
    if (whole - nominal).abs() < 0.5 {
        (extent.trips, extent.is_exact) = (extent.trips.round(), true);
    }
}
