//! The sizes from which a schedule pays. Smaller ones run the original loops.

use std::iter::once;

use jscop_expr::{Cond, Expr, Var};
use jscop_isl::{Result, Set};

use crate::arrange::arrangement::{Arrangement, Kernel};
use crate::kernel::choice::{Group, Shape};
use crate::nests::problem::Problem;
use crate::nests::skeleton::Member;
use crate::profile::pattern::Pattern;
use crate::tuned::ENTRY_CYCLES;

const SIZES: [u32; 13] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128];
const IN_CACHE: u32 = 64;
/// The size of the other loops while the least size of one is sought.
const MODERATE: f64 = 96.0;
/// The cost model is least sure of short loops.
const MARGIN: f64 = 1.3;

/// At least one lane in so many must have work.
const MAX_IDLE_LANES: u32 = 12;

/// What [`large`] asks of each loop, and of the one along the result's rows.
const LARGE: [i128; 2] = [3, 24];
/// A row of a recurrence must be so many times as long as the rows beside it take to start.
const ROW_PER_START: u32 = 3;

/// The depth and the length of each of a member's loops that has no constant bound.
fn open_loops(member: &Member) -> Result<(Vec<usize>, Vec<Expr>)> {
    let open = (0..member.extents.len()).filter(|depth| member.extents[*depth].bound.is_none());
    let with_length = |depth| {
        let (least, most) = Expr::range_of(&member.iterations, depth)?;
        Ok((depth, most - least + 1))
    };
    open.map(with_length).collect()
}

/// For a schedule that gains from the caches, or has other loops than the original: the cost model
/// cannot say where that begins, and it is enough that the loops are not short.
/// The loops at the depths of `sides` must be `side` long in the mean.
pub(crate) fn large(
    problem: &Problem,
    member: usize,
    sides: &[usize],
    side: i128,
) -> Result<Option<Set>> {
    let (member, [each, along_row]) = (problem.member(member), LARGE);
    let (open, lengths) = open_loops(member)?;
    let at_least = |depth: usize, size: i128| size.min(member.extents[depth].trips as i128);
    let excess = open.iter().zip(&lengths).filter(|(depth, _)| sides.contains(depth));
    let total =
        Cond::non_negative(excess.map(|(depth, length)| length - at_least(*depth, side)).sum());
    let own = open.iter().zip(lengths).map(|(&depth, length)| {
        let is_along_row = member.patterns.last().is_some_and(|write| write.strides[depth] == 1.0);
        let size = if is_along_row { along_row } else { each };
        Cond::at_most(at_least(depth, size), length)
    });
    in_context(problem, own.chain([total]).collect())
}

/// The sizes at which a member's largest array, with one more like it, fills half the cache.
fn beyond_cache(problem: &Problem, member: usize) -> Result<Option<Set>> {
    let Member { patterns, loops, .. } = problem.member(member);
    let spans = |pattern: &Pattern, depth: usize| {
        pattern
            .subscripts
            .iter()
            .flatten()
            .any(|index| index.is_plain() && index.uses(&Var::Dim(depth)))
    };
    let sides =
        |pattern| (0..loops.len()).filter(|depth| spans(pattern, *depth)).collect::<Vec<_>>();
    let Some(largest) = patterns.iter().max_by_key(|pattern| sides(pattern).len()) else {
        return Ok(None);
    };
    let cells = f64::from(problem.scop.target().l2_bytes) / 4.0 / largest.element_bytes;
    let sides = sides(largest);
    large(problem, member, &sides, cells.powf(1.0 / sides.len().max(1) as f64) as i128)
}

/// Judged by the kernel that saves most: each of its loops must have some length, and all together more.
pub(crate) fn find(problem: &Problem, arrangement: &Arrangement) -> Result<Option<Set>> {
    let saving = |kernel: &Kernel| {
        let before = problem.unchanged(&kernel.members);
        before.cycles(&before.unmarked()) - kernel.cycles
    };
    let kernels = arrangement.kernels().into_iter().map(|kernel| (saving(kernel), kernel));
    let Some((_, kernel)) = kernels.max_by(|a, b| a.0.total_cmp(&b.0)) else { return Ok(None) };
    let member = problem.member(kernel.members[0]);
    let (open, lengths) = open_loops(member)?;
    let is_in_cache = |depth| open.contains(&depth).then_some(f64::from(IN_CACHE));
    if kernel.group.cached > 0.0
        && (kernel.shape.inner.is_empty() || !pays(problem, kernel, &is_in_cache))
    {
        return beyond_cache(problem, kernel.members[0]);
    }
    let least = |size_of: &dyn Fn(usize, f64) -> f64| {
        let pays = |size: &u32| {
            pays(problem, kernel, &|depth| {
                open.contains(&depth).then(|| size_of(depth, (*size).into()))
            })
        };
        i128::from(SIZES.into_iter().find(pays).unwrap_or(SIZES[SIZES.len() - 1]))
    };
    // A loop that is short by nature, such as a window, is no reason to want the others long.
    let nominal = |depth: usize| member.extents[depth].trips;
    let uniform = least(&|depth, size| size.min(nominal(depth)));
    let mut conditions = vec![Cond::at_most(
        open.iter().map(|depth| uniform.min(nominal(*depth) as i128)).sum::<i128>(),
        lengths.iter().cloned().sum::<Expr>(),
    )];
    for (&own, length) in open.iter().zip(lengths) {
        let alone = least(&|depth, size| {
            if depth == own { size } else { MODERATE.max(uniform as f64).min(nominal(depth)) }
        });
        let lanes =
            kernel.shape.vector.filter(|(depth, _)| *depth == own).map_or(0, |(_, lanes)| lanes);
        let Shape { jam, skew, inner, .. } = &kernel.shape;
        let trailing = match jam.filter(|_| *skew > 0) {
            Some((rows, copies)) if rows == own => copies,
            Some((_, copies)) if inner.contains(&own) => ROW_PER_START * copies * (skew + 1),
            _ => 0,
        };
        // What does not fill a transposed tile is gathered.
        let whole = match kernel.shape.unroll.filter(|_| kernel.group.crosses_rows(&kernel.shape)) {
            Some(columns) if inner.last() == Some(&own) => columns,
            Some(_) => lanes,
            None => 0,
        };
        let least = alone.max((lanes / MAX_IDLE_LANES).max(trailing).max(whole).into());
        conditions.push(Cond::at_most(least.min(nominal(own) as i128), length));
    }
    in_context(problem, conditions)
}

fn in_context(problem: &Problem, conditions: Vec<Cond>) -> Result<Option<Set>> {
    let context = problem.scop.context();
    // Against a context with several cases, the condition would get those cases too.
    let known = context.simple_hull().to_set();
    let when = Cond::all(conditions).to_set(&context.space()).gist(&known).coalesce();
    Ok((!when.plain_is_universe()? && !when.is_disjoint(context)?).then_some(when))
}

/// `size` gives the length of each loop that is to differ from its nominal one.
fn pays(problem: &Problem, kernel: &Kernel, size: &dyn Fn(usize) -> Option<f64>) -> bool {
    let resized = |group: &Group| {
        let mut group = group.clone();
        for (depth, size) in
            (0..group.extents.len()).filter_map(|depth| Some((depth, size(depth)?)))
        {
            group.extents[depth].is_exact = false;
            // The innermost loops fill up first, and the outermost takes the rest.
            let outer = group.outer.iter_mut().rev().filter(|outer| outer.dimension == depth);
            let mut loops = once(&mut group.extents[depth].trips)
                .chain(outer.map(|outer| &mut outer.trips))
                .peekable();
            let mut rest = size;
            while let Some(trips) = loops.next() {
                *trips = if loops.peek().is_some() { rest.min(*trips) } else { rest };
                rest /= *trips;
            }
        }
        group
    };
    let before = resized(&problem.unchanged(&kernel.members));
    resized(&kernel.group).cycles(&kernel.shape) * MARGIN + ENTRY_CYCLES
        < before.cycles(&before.unmarked())
}
