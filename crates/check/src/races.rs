//! Accesses that may run at the same time do not conflict.
//!
//! `order` has seen to the pairs of unchanged accesses to arrays whose writes are unchanged.

use itertools::Itertools;
use jscop_model::{AccessId, Carrier, Level, Path};
use jscop_schema::Rule;

use crate::witness::Violation;
use crate::{Accumulation, Case, Refusal};

pub(crate) fn check(case: &Case, accumulations: &[Option<Accumulation>]) -> Result<(), Refusal> {
    for (index, array) in case.arrays.iter().enumerate() {
        let accesses = case.new.accesses_to(index).collect_vec();
        let is_rewritten = case.changes.is_rewritten(index);
        let has_changed = |id: &AccessId| is_rewritten || case.changes.is_changed(*id);
        if !accesses.iter().any(has_changed) {
            continue;
        }
        let is_excused = |path, level: &Level| match (&accumulations[index], level.carrier) {
            (Some(own), Carrier::Loop { depth, .. }) => own.excuses(path, depth),
            _ => false,
        };
        for (first, second) in case.new.conflicts(&accesses) {
            if (has_changed(&first) || has_changed(&second)) && may_overlap(case, first, second) {
                for (a, b, pairs) in case.new.meetings(first, second)? {
                    for level in a.levels(b, &pairs)? {
                        if let Some(concurrent) =
                            level.concurrent().filter(|_| !is_excused(a, &level))
                        {
                            Violation::new(Rule::Races, concurrency(&level, array.source_name()))
                                .for_pairs(case, first, second, &concurrent)?;
                        }
                    }
                }
            }
        }
    }
    Ok(())
}

fn may_overlap(case: &Case, first: AccessId, second: AccessId) -> bool {
    let leaves =
        case.new.paths(first.statement).iter().cartesian_product(case.new.paths(second.statement));
    let mut carriers = leaves.flat_map(|(a, b)| Path::carriers([a, b]));
    carriers
        .any(|carrier| matches!(carrier, Carrier::Loop { parallel: true, .. } | Carrier::Nothing))
}

pub(crate) fn concurrency(level: &Level, array: &str) -> String {
    match level.carrier {
        Carrier::Loop { depth, .. } => {
            format!(
                "two iterations of the parallel or vector loop at depth {depth} conflict on `{array}`"
            )
        }
        _ => format!("two instances that the schedule does not order conflict on `{array}`"),
    }
}
