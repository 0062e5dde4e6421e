//! Accesses that may run at the same time do not conflict.
//!
//! `order` has seen to the pairs of unchanged accesses to arrays whose writes are unchanged.

use itertools::Itertools;
use jscop_model::{Carrier, Level};
use jscop_schema::Rule;

use crate::witness::Violation;
use crate::{Case, Refusal};

pub(crate) fn check(case: &Case) -> Result<(), Refusal> {
    for (index, array) in case.arrays.iter().enumerate() {
        let accesses = case.new.accesses_to(index).collect_vec();
        let is_rewritten = case.changes.is_rewritten(index);
        for (position, &first) in accesses.iter().enumerate() {
            for &second in &accesses[position..] {
                let writes =
                    case.new.access(first).is_write() || case.new.access(second).is_write();
                if !writes
                    || !(is_rewritten
                        || case.changes.is_changed(first)
                        || case.changes.is_changed(second))
                {
                    continue;
                }
                for (a, b, pairs) in case.new.meetings(first, second)? {
                    for level in a.levels(b, &pairs)? {
                        if let Some(concurrent) = level.concurrent() {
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
