//! The sizes at which a schedule is judged. Any size may be tiny or huge, whatever the others are.

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;
use jscop_expr::{Expr, Var};

use crate::profile::sample::{MOST_INSTANCES, Sizes};
use crate::search::forecast::Forecast;

const COARSE: [i128; 9] = [1, 2, 3, 5, 8, 16, 64, 500, 20_000];
const FINE: [i128; 19] =
    [1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 36, 64, 100, 170, 300, 600, 1024, 3000, 20_000];
pub(crate) const MAX_POINTS: usize = 800;
/// Rows so many elements apart share their sets in the cache, whatever their type.
const COLLIDING_PITCH: i128 = 4096;

/// Each has a value for all parameters of `nominal`.
pub(crate) fn points(forecast: &Forecast, nominal: &Sizes) -> Vec<Sizes> {
    let lengths = forecast.before.iter().flat_map(|part| &part.lengths);
    let open: BTreeSet<Var> = lengths.flat_map(|(length, _)| length.variables()).collect();
    let patterns = forecast.after.iter().flat_map(|part| &part.group.patterns);
    let pitches = patterns.flat_map(|pattern| &pattern.pitches).map(|(_, pitch)| pitch);
    let pitches: BTreeSet<Var> =
        pitches.flat_map(Expr::variables).filter(|own| !open.contains(own)).collect();
    let with_pitches = |(number, values): (usize, Vec<i128>)| {
        let widest = values.iter().copied().max().unwrap_or(0);
        let pitch = if number % 4 == 3 {
            (widest / COLLIDING_PITCH + 1) * COLLIDING_PITCH
        } else {
            widest + 1
        };
        let mut sizes = nominal.clone();
        sizes.extend(open.iter().cloned().zip(values));
        sizes.extend(pitches.iter().map(|own| (own.clone(), pitch)));
        sizes
    };
    let depth = forecast.before.iter().map(|part| part.lengths.len()).max();
    let is_likely = |sizes: &Sizes| {
        let deepest = forecast.before.iter().filter(|part| Some(part.lengths.len()) == depth);
        (1.0..=MOST_INSTANCES * 2.0).contains(&deepest.map(|part| part.volume(sizes)).sum())
    };
    let usual = open.iter().map(|own| nominal.get(own).copied().unwrap_or(0)).collect_vec();
    grid(&usual).into_iter().enumerate().map(with_pitches).filter(is_likely).collect()
}

/// Each size alone, all sizes together, and all combinations or else a sample of them.
fn grid(usual: &[i128]) -> Vec<Vec<i128>> {
    let count = usual.len();
    if count <= 2 {
        return (0..count).map(|_| FINE).multi_cartesian_product().collect();
    }
    let alone = |(position, size): (usize, i128)| {
        let mut values = usual.to_vec();
        values[position] = size;
        values
    };
    let mut all = (0..count).cartesian_product(FINE).map(alone).collect_vec();
    all.extend(FINE.map(|size| usual.iter().map(|usual| size.min(*usual)).collect()));
    if count == 3 {
        all.extend((0..count).map(|_| COARSE).multi_cartesian_product());
        return all;
    }
    let mut rng = Rng::with_seed(0);
    while all.len() < MAX_POINTS {
        all.push((0..count).map(|_| COARSE[rng.u32(..COARSE.len() as u32) as usize]).collect());
    }
    all
}
