//! Versions for the very sizes that a profile has recorded. Their loops have constant bounds.

use std::rc::Rc;

use jscop_expr::{Cond, Expr, Var};
use jscop_isl::Result;
use jscop_schema::{Processor, RecordedSizes};

use crate::nests::problem::Problem;
use crate::profile::sample::{Sizes, near};
use crate::search::log::Log;
use crate::search::orders::Candidate;
use crate::search::threshold::LOSING_GAIN;
use crate::search::version::Version;

/// Of the SCoP's time.
const LEAST_SHARE: f64 = 0.2;
const MAX_SIZES: usize = 2;

/// For each of the `processors`, widest first. `best` has the order that suits long loops.
pub(crate) fn versions(
    source: &Problem,
    best: &Problem,
    processors: &[Option<Processor>],
    log: &Log,
) -> Result<Vec<Version>> {
    let recorded = source.scop.profile().into_iter().flat_map(|profile| &profile.sizes);
    let mut found = Vec::new();
    for RecordedSizes { values, .. } in
        recorded.filter(|own| own.share >= LEAST_SHARE).take(MAX_SIZES)
    {
        let parameter =
            |(name, value): (&String, &i64)| (Var::Param(name.as_str().into()), (*value).into());
        let wished: Sizes = values.iter().map(parameter).collect();
        let all = wished.clone().into_iter().chain(source.sample.values.clone());
        let sample = Rc::new(near(&source.scop, all, 0)?);
        // The profile may be of other loops, and the checks fail for sizes outside the context.
        if wished.is_empty()
            || wished.iter().any(|(size, own)| sample.values.get(size) != Some(own))
        {
            continue;
        }
        log.say(|| format!("with {}, as recorded:", sample.describe()));
        let fixed = |(size, value): (&Var, &i128)| Cond::Zero(Expr::from(size.clone()) - *value);
        let when = Cond::all(wished.iter().map(fixed));
        // Blocks and borders that pay for long loops may not for these.
        let source = source.at(sample.clone())?.exact();
        let other =
            (!best.history.is_empty()).then(|| best.at(sample)).transpose()?.map(Problem::exact);
        for &processor in processors {
            let each = [&source]
                .into_iter()
                .chain(&other)
                .map(|own| Candidate::new(own.on(processor), log));
            let cheapest =
                each.min_by(|a, b| a.arrangement.cycles().total_cmp(&b.arrangement.cycles()));
            let mut version =
                Version::new(&source, cheapest.expect("the source is one"), processor)?;
            version.when = when.clone();
            if version.gain() >= LOSING_GAIN {
                found.push(version);
            }
        }
    }
    Ok(found)
}
