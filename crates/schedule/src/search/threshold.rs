//! The sizes for which a schedule runs. At all others the original loops do.
//!
//! The schedule is costed at many points. Lower bounds on the lengths of loops, and on their sums,
//! then shut out the points at which it loses, and as few others as they can.

use itertools::Itertools;
use jscop_expr::{Cond, Expr};
use jscop_model::Machine;

use crate::cost::accesses::SHUFFLED_STRIDE;
use crate::profile::sample::{Sizes, holds_at, value_at};
use crate::search::forecast::Forecast;
use crate::search::points::{MAX_POINTS, points};

/// The cost model is rough, so less than this may well be a loss.
const SAFE_GAIN: f64 = 1.5;
/// Less than this is kept out at any cost.
pub(crate) const LOSING_GAIN: f64 = 1.2;
/// A schedule that cannot be kept from sizes with less is given up.
const TOLERATED_GAIN: f64 = 0.85;
/// A loss weighs so many times as much as a gain by the same factor.
const LOSS_AVERSION: f64 = 10.0;
/// The share of the instances that take a rare branch.
const SELDOM: f64 = 0.02;
const MAX_LENGTHS: usize = 6;
/// With more, pairs of them get no bounds of their own.
const MAX_PAIRED_LENGTHS: usize = 4;

struct Point {
    sizes: Sizes,
    gain: f64,
}

impl Point {
    /// What it is worth that the schedule runs here.
    fn worth(&self) -> f64 {
        let worth = (self.gain / SAFE_GAIN).ln();
        match self.gain {
            ..LOSING_GAIN => -(MAX_POINTS as f64),
            ..SAFE_GAIN => worth * LOSS_AVERSION,
            _ => worth.min(1.0),
        }
    }
}

/// With the data that suits the new loops least.
pub(crate) fn least_gain(forecast: &mut Forecast, sizes: &Sizes) -> f64 {
    let shares = match forecast.taken {
        _ if !forecast.has_branch() => &[0.0][..],
        Some(recorded) => &[recorded],
        None => &[0.0, SELDOM, 1.0],
    };
    let gain = |taken: &f64| {
        let [before, after] = forecast.cycles(sizes, *taken);
        before / after
    };
    shares.iter().map(gain).fold(f64::INFINITY, f64::min)
}

/// A condition that holds at the `nominal` sizes and implies `within`, or else the loss that none
/// keeps out.
pub(crate) fn find(forecast: &mut Forecast, nominal: &Sizes, within: &Cond) -> Result<Cond, f64> {
    let all = points(forecast, nominal).into_iter().filter(|sizes| holds_at(sizes, within));
    let all = all.map(|sizes| Point { gain: least_gain(forecast, &sizes), sizes }).collect_vec();
    let measures = measures(forecast);
    let columns = measures.iter().map(|measure| Column::new(measure, &all, nominal)).collect_vec();
    let mut bounds = vec![None; columns.len()];
    let admitted = |bounds: &[Option<i128>]| {
        let passes = |point: usize| {
            columns.iter().zip(bounds).all(|(own, bound)| Some(own.values[point]) >= *bound)
        };
        (0..all.len()).map(passes).collect_vec()
    };
    loop {
        let left = admitted(&bounds);
        let choices = columns
            .iter()
            .enumerate()
            .filter_map(|(at, own)| Some((own.best_bound(&all, &left)?, at)));
        let Some(((_, bound), at)) = choices.reduce(|a, b| if b.0.0 > a.0.0 { b } else { a })
        else {
            break;
        };
        bounds[at] = Some(bound);
    }
    // Later bounds make some earlier ones needless.
    let worth = |bounds: &[_]| {
        all.iter()
            .zip(admitted(bounds))
            .filter(|(_, is_in)| *is_in)
            .map(|(point, _)| point.worth())
            .sum::<f64>()
    };
    for at in (0..bounds.len()).rev() {
        let (before, bound) = (worth(&bounds), bounds[at].take());
        if worth(&bounds) < before {
            bounds[at] = bound;
        }
    }
    let left = all.iter().zip(admitted(&bounds)).filter(|(_, is_in)| *is_in);
    let least = left.map(|(point, _)| point.gain).fold(f64::INFINITY, f64::min);
    let conditions = measures
        .iter()
        .zip(bounds)
        .filter_map(|(own, bound)| Some(Cond::at_most(bound?, &own.value)));
    if least < TOLERATED_GAIN {
        Err(least)
    } else {
        Ok(Cond::all(conditions.chain([within.clone()])))
    }
}

/// What may get a lower bound.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Measure {
    value: Expr,
    /// Then only zero is special.
    is_remainder: bool,
}

fn measures(forecast: &Forecast) -> Vec<Measure> {
    let by_depth = forecast.before.iter().sorted_by_key(|part| usize::MAX - part.lengths.len());
    let lengths = by_depth.flat_map(|part| &part.lengths).map(|(length, _)| length);
    let open = lengths.filter(|length| length.as_constant().is_none());
    // Those that differ by a constant are as good as each other.
    let lengths =
        open.map(|length| length - length.constant_term()).unique().take(MAX_LENGTHS).collect_vec();
    let paired = if lengths.len() <= MAX_PAIRED_LENGTHS { &lengths[..] } else { &[] };
    let pairs = paired.iter().tuple_combinations().map(|(a, b)| a + b);
    let all = lengths.iter().cloned().chain(pairs).chain([lengths.iter().cloned().sum()]);
    let mut measures = all.map(|value| Measure { value, is_remainder: false }).collect_vec();
    // Rows in lanes collide where this is zero.
    for part in &forecast.after {
        let Some((vector, Machine::L1_WAYS..)) = part.shape.vector else { continue };
        let patterns = part.group.patterns.iter().enumerate();
        for (_, own) in patterns.filter(|(position, _)| !part.shape.packed.contains(position)) {
            let period = f64::from(part.group.machine.set_period() / 2) / own.element_bytes;
            let pitches = own
                .pitches
                .iter()
                .filter(|(depth, _)| *depth == vector && own.strides[vector] > SHUFFLED_STRIDE);
            let affine = pitches.filter(|(_, pitch)| pitch.is_plain() && pitch.degree() <= 1);
            let remainders = affine.map(|(_, pitch)| pitch.modulo((period as i128).max(1)));
            measures.extend(remainders.map(|value| Measure { value, is_remainder: true }));
        }
    }
    measures.into_iter().unique().collect()
}

/// One measure at all points.
struct Column {
    values: Vec<i128>,
    /// The points, from the least value up.
    order: Vec<usize>,
    /// No greater bound is allowed, or of any use.
    most: i128,
}

impl Column {
    fn new(measure: &Measure, points: &[Point], nominal: &Sizes) -> Self {
        let values =
            points.iter().map(|point| value_at(&point.sizes, &measure.value)).collect_vec();
        let most =
            value_at(nominal, &measure.value).min(if measure.is_remainder { 1 } else { i128::MAX });
        Self {
            order: (0..values.len()).sorted_by_key(|point| values[*point]).collect(),
            values,
            most,
        }
    }

    /// The bound that shuts out most loss for the gain that it costs, after that ratio. `None` if
    /// none pays among the points that are `left`.
    fn best_bound(&self, points: &[Point], left: &[bool]) -> Option<(f64, i128)> {
        let own = self.order.iter().filter(|point| left[**point]);
        let own = own.map(|point| (self.values[*point], points[*point].worth()));
        let (mut saved, mut lost, mut best) = (0.0, 0.0, None);
        for ((value, worth), (next, _)) in own.chain([(self.most, 0.0)]).tuple_windows() {
            *(if worth < 0.0 { &mut saved } else { &mut lost }) += worth.abs();
            // Nothing is known of the sizes between two points.
            let (bound, ratio) = (self.most.min(next), saved / (lost + 1.0));
            if value < bound && saved > lost && best.is_none_or(|(other, _)| ratio > other) {
                best = Some((ratio, bound));
            }
        }
        best
    }
}
