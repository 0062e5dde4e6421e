//! What the default scheduler expects of its schedule.

use std::collections::BTreeMap;

use jscop_model::Effort;
use jscop_schema::{Jscop, Processor};

use crate::{Analysed, Budgets, Error, Input};

/// The gain in each case: values for parameters by their names in the source, and the share of the
/// instances that take their branches on data. The program runs on a `host`.
pub fn expected_gains(
    file: Jscop,
    force: bool,
    host: Option<Processor>,
    cases: &[(BTreeMap<&str, i128>, f64)],
    budgets: &Budgets,
) -> Result<Vec<f64>, Error> {
    let by_our_names = |(values, taken): &(BTreeMap<&str, i128>, f64)| {
        let value = |own: &jscop_schema::Parameter| {
            let factors = own.source.split(" * ").map(|name| values.get(name).copied());
            Some((own.name.clone(), factors.product::<Option<i128>>()?))
        };
        (file.parameters.iter().filter_map(value).collect(), *taken)
    };
    let cases: Vec<_> = cases.iter().map(by_our_names).collect();
    let Analysed { original, .. } = Analysed::new(file, budgets)?;
    let expect = || {
        jscop_schedule::expected_gains(original.scop(), original.dependences(), force, host, &cases)
            .map_err(Error::reading(Input::Original))
    };
    budgets.schedule.run(expect).map_err(Error::during("scheduling"))
}

/// How long the original's loops should take.
pub fn efforts(original: &Analysed, budgets: &Budgets) -> Result<Vec<Effort>, Error> {
    let estimate = || Ok(jscop_schedule::efforts(original.original.scop())?);
    budgets.schedule.run(estimate).map_err(Error::during("scheduling"))
}
