//! Versions for shapes in which one loop is short, or two neighbours are: a small window, few
//! channels, few rows. Lanes and copies then belong on other loops than they do when all are long.

use std::rc::Rc;

use itertools::Itertools;
use jscop_expr::{Cond, Expr, Var};
use jscop_isl::Result;

use crate::kernel::group::SHORT;
use crate::nests::problem::Problem;
use crate::profile::sample::{Sizes, near};
use crate::search::log::Log;
use crate::search::orders::Candidate;
use crate::search::threshold::least_gain;
use crate::search::version::Version;

/// The other lengths that such a version may serve.
const LONGER: [i128; 5] = [4, 6, 8, 12, 16];
const MAX_VERSIONS: usize = 2;
/// Each version lengthens the build, so it must gain this much over what would run without it.
const LEAST_GAIN: f64 = 2.5;
const LEAST_GAIN_WHEN_LONGER: f64 = 1.3;
/// For the first look at all shapes together.
const MAX_EFFORT: usize = 4000;

/// Parameters that are each the length of a loop, but for this constant.
type Short = Vec<(Var, i128)>;

/// `general` is for long loops, and runs nowhere if it does not pay.
pub(crate) fn versions(source: &Problem, general: &mut Version, log: &Log) -> Result<Vec<Version>> {
    let nominal = &source.sample.values;
    let effort = general.forecast.after.iter().map(|part| part.group.search_effort()).max();
    let usual = general.gain();
    let mut promising = Vec::new();
    for short in shapes(general).into_iter().take(MAX_EFFORT / effort.unwrap_or(1).max(1)) {
        let sizes = with_length(nominal, &short, SHORT);
        let present = general.gain_at(&sizes).unwrap_or(1.0);
        if present * LEAST_GAIN < usual.max(2.0 * LEAST_GAIN) {
            promising.push((general.forecast.best_gain(&sizes) / present, short));
        }
    }
    promising.retain(|(gain, _)| *gain >= LEAST_GAIN);
    promising.sort_by(|a, b| a.1.len().cmp(&b.1.len()).then(b.0.total_cmp(&a.0)));

    let mut found = Vec::<Version>::new();
    for (_, short) in promising.into_iter().take(MAX_VERSIONS) {
        let wished = with_length(nominal, &short, SHORT);
        let first = short.iter().map(|(size, _)| (size.clone(), wished[size]));
        let sample = Rc::new(near(&source.scop, first.chain(wished.clone()), 0)?);
        if short.iter().any(|(size, _)| sample.values.get(size) != wished.get(size)) {
            continue;
        }
        log.say(|| format!("with {}:", sample.describe()));
        let candidate = Candidate::new(general.candidate.problem.at(sample.clone())?, log);
        let mut version = Version::new(&source.at(sample)?, candidate, general.processor)?;
        let mut advantage = |length| {
            let sizes = with_length(nominal, &short, length);
            let mut others = found.iter_mut().chain([&mut *general]);
            let present = others.find_map(|other| other.gain_at(&sizes)).unwrap_or(1.0);
            least_gain(&mut version.forecast, &sizes) / present
        };
        if advantage(SHORT) < LEAST_GAIN {
            continue;
        }
        let served = LONGER.into_iter().take_while(|own| advantage(*own) >= LEAST_GAIN_WHEN_LONGER);
        let longest = served.last().unwrap_or(SHORT);
        let bound =
            |(size, more): &(Var, i128)| Cond::at_most(Expr::from(size.clone()), longest - more);
        version.when = Cond::all(short.iter().map(bound));
        if version.limit().is_ok() {
            found.push(version);
        }
    }
    Ok(found)
}

/// Each loop of the deepest nest alone, and then each with the next.
fn shapes(general: &Version) -> Vec<Short> {
    let deepest = general.forecast.before.iter().rev().max_by_key(|part| part.lengths.len());
    let size = |(length, _): &(Expr, f64)| {
        let (size, more) =
            (length.variables().into_iter().exactly_one().ok()?, length.constant_term());
        (*length == Expr::from(size.clone()) + more).then_some((size, more))
    };
    let sizes = deepest.iter().flat_map(|part| &part.lengths).filter_map(size);
    let sizes = sizes.unique_by(|(size, _)| size.clone()).collect_vec();
    let shapes = sizes.windows(1).chain(sizes.windows(2));
    shapes.filter(|short| short.len() < sizes.len()).map(Vec::from).collect()
}

fn with_length(nominal: &Sizes, short: &Short, length: i128) -> Sizes {
    let changed = short.iter().map(|(size, more)| (size.clone(), length - more));
    nominal.clone().into_iter().chain(changed).collect()
}
